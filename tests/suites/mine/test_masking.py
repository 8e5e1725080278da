"""Secrets in recordings."""

import pytest

from profiler.openclaw.config import config_file, known_secrets
from profiler.openclaw.past.recording import RecordedCall, RecordedMessage
from profiler.suites.mine.masking import Masker
from profiler.suites.mine.sample import Prompt
from tests.support.samples import write

RANDOM = "Zx81kQ7mW2pL9vB4nT6yH3cD5fG0jR"


def mask(*texts, known=()):
    calls = Masker(known).mask([RecordedCall(name="exec", arguments={}, result=text) for text in texts])
    return [call.result for call in calls]


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("my key: {}", f"sk-ant-api03-{RANDOM}"),
        ("cloned with {}.", f"ghp_{RANDOM}"),
        ("id {} there", "AKIA" + RANDOM[:16].upper()),
        ("https://api.example/bot{}/send", f"123456789:AA{RANDOM}xyz"),
        ("cookie {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("postgres://ann:{}@db.example/x", "sesame"),
        ("postgres://ann:{}@db.example/x", "john.doe"),
        ("postgres://ann:{}@db.example/x", "~MY_OWN1"),
        ("DB_PASSWORD={}", "hidden"),
        ("curl -H 'Authorization: Bearer {}'", RANDOM),
        ("https://maps.example/?q=1&key={}&z=2", RANDOM),
        ("export DB_PASSWORD={}", "hunter2!"),
        ("DB_PASSWORD={}", "swordfish"),
        ('{{"client_secret": "{}"}}', RANDOM),
        ('"{{\\"apiKey\\": \\"{}\\"}}"', RANDOM),
        ("my password is {}.", "Tr0ub4dor"),
        ("mysql --password {}", "Tr0ub4dor"),
        ("mysql --password {} shop", "sunflower"),
        ("my password is {}", "sunflower"),
        ("My password is {} and my name is Ann.", "Sunflower"),
        ("The wifi password is {}. Thanks!", "correct horse battery"),
        ("user: ann\npassword: {}\nport: 1", "sunflower"),
        ('{{"password": "{}"}}', "tulip"),
        ("The door has PIN {}.", "4821"),
        ("密码是{}。", "sunflower"),
        ("我的密码是{}，别告诉别人", "wo520ni"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----", f"{RANDOM}\n{RANDOM}=="),
    ],
)
def test_a_secret_is_masked_where_it_is_marked_and_where_it_is_not(form, secret):
    assert mask(f"use {secret} again", form.format(secret)) == ["use [secret 1] again", form.format("[secret 1]")]


@pytest.mark.parametrize(
    "text",
    [
        "The token is expired, and the password is required.",
        "api_key=$OPENAI_API_KEY token: YOUR_TOKEN_HERE secret = os.environ password: ********",
        "The password is not set. A password is stored in the vault, and the old password is too short.",
        "def log_in(password: str): self.password = password; password = getpass(); password=args.word",
        "postgres://ann:***@db.example/x, https://user:password@example.com, DB_PASSWORD=*** and ***Important***",
        "max_tokens: 100000, in task-list-of-the-whole-long-week at https://a.example:8080/x",
    ],
)
def test_prose_and_placeholders_stay(text):
    assert mask(text) == [text]


def test_a_call_and_the_message_that_gave_its_secret_get_one_mask():
    call = RecordedCall(name="login", arguments={"user": "ann", "password": "p4ssw0rd"}, result="p4ssw0rd and ab\ud83d")
    (masked,) = Masker([]).mask([call])
    assert (masked.arguments, masked.result) == ({"user": "ann", "password": "[secret 1]"}, "[secret 1] and ab?")


def test_a_short_secret_is_not_cut_out_of_other_words_and_numbers():
    assert mask("PIN 4821, redis://a:cat@b", "cat 4821 catalogue 148210")[1] == "[secret 2] [secret 1] catalogue 148210"


def test_a_short_key_and_a_password_in_any_argument_are_masked():
    arguments = {"name": "swordfish", "command": "mysql -pab12"}
    (call,) = Masker([]).mask([RecordedCall(name="exec", arguments=arguments, result="PASSWORD=swordfish 密码是ab12")])
    assert call.arguments == {"name": "[secret 1]", "command": "mysql -p[secret 2]"}


def test_a_password_that_is_an_ordinary_word_leaves_the_roles_and_the_tools_as_they_are():
    masker, call = Masker([]), RecordedCall(name="exec", arguments={"command": "login exec"}, result="")
    text = "ftp://a:user@b, ftp://a:exec@b and ftp://a:object@b"
    (message,) = masker.mask([RecordedMessage(role="user", text=text, calls=[call])])
    assert (message.role, message.calls[0].name, message.text.count("[secret")) == ("user", "exec", 3)
    assert "exec" not in message.calls[0].arguments["command"]
    tools = [{"name": "exec", "description": "The password is typed.", "parameters": {"type": "object"}}]
    (prompt,) = masker.mask([Prompt(system="I typed object.", tools=tools)])
    assert (prompt.tools, prompt.system[:15]) == (tools, "I typed [secret")


def test_the_secrets_of_the_users_set_up_are_known(tmp_path):
    state = tmp_path / ".openclaw"
    config = {"channels": {"x": {"botToken": "bot-81234567"}}, "session": {"mainKey": "main-1234"}}
    write(state / "openclaw.json", config | {"models": {"providers": {"p": {"apiKey": "ollama"}}}})
    write(state / ".env", "SHOP_API_KEY=shop-81234567\nCITY=Rome-81234567")
    write(state / "agents/main/agent/auth-profiles.json", {"profiles": {"a": {"refresh": "again-81234567"}}})
    known = known_secrets.list_secrets(config_file.load())
    (text,) = mask("bot-81234567 shop-81234567 again-81234567 Rome-81234567 main-1234 ollama", known=known)
    assert (text.count("[secret"), text.split("] ")[-1]) == (3, "Rome-81234567 main-1234 ollama")


@pytest.mark.parametrize(
    "piece", ["a", "sk-", "://a:", "token", "eyJ", "-----BEGIN PRIVATE KEY-----", "Bearer ", "password is a "]
)
def test_a_secret_is_found_after_a_long_repetition(piece):
    """A pattern that backtracks would never get there."""
    assert RANDOM not in mask(f"{piece * 50_000}. And ghp_{RANDOM}")[0]
