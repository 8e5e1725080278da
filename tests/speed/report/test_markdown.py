from markdown_it import MarkdownIt

from tests.support.samples import fault_run, write

HOSTILE = "a|b <img src=x> [c](http://d.example) *e* `f` @someone #1"


def test_a_comparison_renders_and_foreign_text_stays_text(clawprof, tmp_path):
    after = fault_run("slow search")
    after["model"]["name"], after["setup"]["plugins"] = HOSTILE, [HOSTILE]
    before = write("before.json", fault_run("baseline"))
    done = clawprof("score", write("after.json", after), "--compare", before, "--format", "markdown")
    html = MarkdownIt().enable("table").render(done.out)
    assert (done.code, html.count("<table>"), "<td>Time per tool call</td>" in html) == (0, 5, True)
    assert "A web search's time rose" in html
    assert "a|b &lt;img src=x&gt; [c](" in html
    assert [text for text in ("<img", "<a ", "<em>", "@someone", "http://", str(tmp_path)) if text in html] == []


def test_it_cannot_be_combined_with_json(clawprof):
    done = clawprof("score", write("m.json", fault_run("none")), "--format", "markdown", "--json")
    assert (done.code, "--json" in done.json["error"]) == (2, True)
