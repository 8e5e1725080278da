import pytest

from profiler.openclaw.clone import populate_home
from profiler.openclaw.clone.source_setup import SourceSetup, resolve_agent
from profiler.openclaw.config import config_file
from profiler.openclaw.gateway.provision import Installation
from profiler.openclaw.releases import PINNED_VERSION
from tests.support.samples import write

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

    def make(settings=None, agent=None, version=PINNED_VERSION, base=LOCAL, **env):
        env = {"HOME": str(home)} | env
        write(config_file.locate(env).config, config_file.deep_merge(base, settings or {}))
        user = config_file.load(env)
        return SourceSetup(
            user, resolve_agent(user, agent), Installation(version, tmp_path / "node", tmp_path / "release/x.mjs")
        )

    return make


@pytest.fixture
def there(tmp_path):
    """A copy's home."""
    (tmp_path / "copy").mkdir()
    return tmp_path / "copy"


@pytest.fixture
def furnish(original, there):
    return lambda *arguments, **more: populate_home.populate(original(*arguments, **more), there)
