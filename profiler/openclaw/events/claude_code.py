"""The adapter for Claude Code.

OpenClaw stores one row for each turn, with the last call's prompt and an output count that is not real.
For a turn that is stopped it stores none.
"""

from dataclasses import replace

from .runtime import Runtime, RuntimeCall, TurnRecord

_PROVIDER = "anthropic"


class ClaudeCode(Runtime):
    def build_calls(self, turn: TurnRecord) -> list[RuntimeCall]:
        logged = [replace(call) for call in turn.log.calls if turn.began <= call.start <= turn.ended]
        answered = any(not message.failed for message in turn.replies)
        complete = logged and (logged[-1].failure is None) == answered and not logged[-1].requests
        if complete:
            calls = logged
        elif logged and not answered:  # The turn was cut short between two calls, or during one.
            last_end = logged[-1].end or logged[-1].start
            failed = [call for call in self.build_failed_calls(turn) if (call.end or 0) >= last_end]
            calls = logged + [replace(call, start=last_end) for call in failed]
        else:
            calls = self._infer_from_history(turn)
        requested_model = next((m.model for m in reversed(turn.replies) if m.model), None)
        for call in calls:
            name = (call.model or requested_model or "").partition("/")[2]
            call.model = f"{_PROVIDER}/{name}" if name else None
        return calls

    def _infer_from_history(self, turn: TurnRecord) -> list[RuntimeCall]:
        """Infer the calls from the chat history, which has those that asked for a tool, each stamped at its end."""
        calls: list[RuntimeCall] = []
        results = [tool.ended for tool in turn.trace.tools if tool.ended]
        for message in turn.replies:
            end = message.at or 0
            call = RuntimeCall(turn.earliest_request_at, end, "unknown", message.model, usage=message.usage)
            if calls:
                previous = calls[-1].end or 0
                call.start, call.start_certainty = max([previous, *(at for at in results if at < end)]), "inferred"
            if message.api == "cli":  # Its output count is only the one from the start of the reply.
                call.usage = replace(message.usage, output=0, usd=None)
            call.text, call.requests = message.text, message.requests
            calls.append(call)
        return calls or self.build_failed_calls(turn)

    def list_billed_calls(self, turn: TurnRecord, calls: list[RuntimeCall]) -> list[RuntimeCall]:
        return calls + [call for call in turn.log.subagent_calls if turn.began <= call.start <= turn.ended]
