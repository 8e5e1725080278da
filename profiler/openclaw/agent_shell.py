"""Detect whether one of OpenClaw's agents started this process.

`launch.py` imports this before it knows which Python it has, so it uses nothing that 3.7 lacks.
"""

import os

# Another runtime's shell does not set OPENCLAW_SHELL. It sets one of these, and inherits the gateway's OPENCLAW_CLI.
_RUNTIME_MARKERS = ("CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "COPILOT_CLI", "AI_AGENT")
_GATEWAY_MARKERS = ("OPENCLAW_CLI", "OPENCLAW_MCP_TOKEN", "OPENCLAW_PATH_BOOTSTRAPPED", "OPENCLAW_SERVICE_MARKER")
_LOCATIONS = ("OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_PROFILE", "OPENCLAW_GATEWAY_URL")


def is_run_by_agent() -> bool:
    if os.environ.get("OPENCLAW_SHELL") in ("exec", "acp"):
        return True
    return any(map(os.environ.get, _RUNTIME_MARKERS)) and any(map(os.environ.get, _GATEWAY_MARKERS))


def get_command_wait_s() -> float:
    """Return how long the agent's shell waits for a command's output. SKILL.md asks for 60 s, and Codex allows 30."""
    return 30 if os.environ.get("CODEX_THREAD_ID") else 60


def is_in_agent_sandbox() -> bool:
    """Return whether an agent started us where OpenClaw's folder is not visible: in a sandbox or on another machine."""
    by_openclaw = is_run_by_agent() or os.environ.get("OPENCLAW_CLI")
    sees_config = os.path.exists(os.path.expanduser("~/.openclaw/openclaw.json"))
    return bool(by_openclaw) and not sees_config and not any(map(os.environ.get, _LOCATIONS))
