import pytest

from profiler.openclaw import config
from profiler.openclaw.copies import furnishing
from profiler.openclaw.copies.original import Original, agent_of
from profiler.openclaw.provision import Installation
from profiler.openclaw.releases import PINNED
from tests.samples import write

LOCAL = {
    "models": {"providers": {"p": {"baseUrl": "http://127.0.0.1:9/v1", "apiKey": "k", "models": [{"id": "m"}]}}},
    "agents": {"defaults": {"model": "p/m"}},
}


@pytest.fixture
def home(tmp_path):
    return tmp_path / "我 的 home"


@pytest.fixture
def original(tmp_path, home):
    """A set-up on a release that is only its manifests. tests/end_to_end has the real ones."""
    manifests = {
        "telegram": {"channels": ["telegram"]},
        "anthropic": {
            "providers": ["anthropic"],
            "providerAuthEnvVars": {"anthropic": ["ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_API_KEY"]},
        },
    }
    for name, manifest in manifests.items():
        write(tmp_path / "release/dist/extensions" / name / "openclaw.plugin.json", {"id": name} | manifest)

    def make(settings=None, agent=None, version=PINNED, base=LOCAL, **env):
        env = {"HOME": str(home)} | env
        write(config.locate(env).config, config.merged(base, settings or {}))
        user = config.load(env)
        return Original(
            user, agent_of(user, agent), Installation(version, tmp_path / "node", tmp_path / "release/x.mjs")
        )

    return make


@pytest.fixture
def there(tmp_path):
    """A copy's home."""
    (tmp_path / "copy").mkdir()
    return tmp_path / "copy"


@pytest.fixture
def furnish(original, there):
    return lambda *arguments, **more: furnishing.furnish(original(*arguments, **more), there)
