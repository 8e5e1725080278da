import pytest

from tests.support.board_inputs import LEVEL, USED, column, rows, run
from tests.support.samples import write

PAID = USED | {"cost_usd": 0.5}


def configure(**costs):
    models = [{"id": name, "cost": cost} for name, cost in costs.items()]
    write(".openclaw/openclaw.json", {"models": {"providers": {"p": {"models": models}}}})


def prices(done):
    return {label: (row["price_per_attempt"], row["price_source"]) for label, row in rows(done).items()}


def test_the_file_comes_before_the_run_and_the_run_before_the_config(clawprof):
    run("r/a", usage=PAID), run("r/b", usage=PAID), run("r/c"), run("r/zero"), run("r/half"), run("r/free", usage=PAID)
    run("r/uncounted", usage={"requests": 1})
    configure(**{name: {"input": 3, "output": 10} for name in "abc"}, zero={"input": 0, "output": 0}, half={"input": 3})
    listed = {
        "p/a": {"input": 1, "output": 2},
        "p/uncounted": {"input": 1, "output": 2},
        "p/free": {"input": 0, "output": 0},
    }
    write("p.json", {"currency": "USD"} | listed)
    assert prices(clawprof("board", "r", "--prices", "p.json", "--json")) == {
        "p/a": (0.0012, "file"),
        "p/b": (0.5, "run"),
        "p/c": (0.004, "config"),
        "p/free": (0, "file"),
        **dict.fromkeys(("p/zero", "p/half", "p/uncounted"), (None, None)),
    }


def test_time_and_price_are_for_one_attempt_that_had_a_fair_try(clawprof):
    run("r/a", usage=PAID), run("r/b", usage=PAID, samples=3), run("r/c", [*LEVEL[:4], *[None] * 4], usage=PAID)
    done = clawprof("board", "r", "--json")
    for key, value in {"time_per_attempt_s": 2, "price_per_attempt": 0.5, "tokens_per_attempt": 1100}.items():
        assert set(column(done, key).values()) == {value}


def test_cached_tokens_cost_as_fresh_ones_unless_they_have_a_price(clawprof):
    run("a", usage=USED | {"cache_read_tokens": 10_000, "cache_write_tokens": 2000})
    write("p.yaml", "currency: cny\np/a: {input: 2, output: 1e1, cacheRead: 0}")
    done = clawprof("board", "a", "--prices", "p.yaml", "--json")
    assert (done.json["currency"], prices(done)) == ("CNY", {"p/a": (0.007, "file")})


def test_a_conversion_needs_a_rate(clawprof):
    run("r/a"), run("r/b", usage=PAID)
    write("p.yaml", "p/a: {input: 7, output: 70, currency: CNY}")
    board = ("board", "r", "--prices", "p.yaml", "--json")
    for currency, amounts in {"USD": [0.002, 0.5], "cny": [0.014, 3.5]}.items():
        refused = clawprof(*board, "--currency", currency)
        assert (refused.code, "--rate" in refused.err) == (2, True)
        done = clawprof(*board, "--currency", currency, "--rate", 7)
        assert list(column(done, "price_per_attempt").values()) == amounts
        assert done.json["notes"] == [
            "Not in the prices file: p/b.",
            "Prices are converted at 7 CNY for a dollar, as given.",
        ]
    assert [clawprof(*board, "--rate", rate).code for rate in ("0", "0.14", "nan", "inf", "-7")] == [2] * 5


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "gives no prices"),
        ("- 1", "gives no prices"),
        ("p/a: {input: 1, output: 1}", "USD or CNY at p/a.currency"),
        ("currency: EUR\np/a: {input: 1, output: 1}", "USD or CNY at currency"),
        ("currency: USD\np/a: {input: 1}", "both input and output"),
        ("currency: USD\np/a: 3", "both input and output"),
        ("currency: USD\np/a: {input: 1, output: 1, cached: 1}", "unknown key p/a.cached"),
        ("currency: USD\np/a: {input: 1, output: 1}\np/a: {input: 2, output: 2}", "p/a"),
        *(
            (f"currency: USD\np/a:\n  input: 1\n  output: {bad}", "p/a.output")
            for bad in ("-1", "nan", "", "1,5", "$2")
        ),
        ('{"currency": "USD", "p/a": {"input": true, "output": null}}', "p/a.input"),
    ],
)
def test_a_wrong_prices_file_is_refused(clawprof, text, said):
    run("a")
    done = clawprof("board", "a", "--prices", write("prices", text))
    assert (done.code, said in done.err) == (2, True)


def test_a_model_that_json_prices_twice_is_refused(clawprof, tmp_path):
    run("a")
    price = '"p/a": {"input": 1, "output": 2}'
    (tmp_path / "prices.json").write_text(f'{{"currency": "USD", {price}, {price}}}')
    assert "gives p/a twice" in clawprof("board", "a", "--prices", "prices.json").err


def test_a_broken_config_costs_only_its_prices(clawprof):
    run("a"), write(".openclaw/openclaw.json", "{")
    done = clawprof("board", "a", "--json")
    assert (prices(done), "gave no prices" in done.json["notes"][0]) == ({"p/a": (None, None)}, True)
