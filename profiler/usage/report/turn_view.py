"""One turn in words: its cause, the label of each span, and its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.json_access import Json
from ...openclaw.events.messages import CODEX
from ...render import units
from ...render.text import Translator, plain
from ..index.schema import SHOWN_ID_CHARS
from ..timeline import Span
from ..waterfall import Waterfall
from .labels import format_cost, format_iso, name_job, spending_as_json


@dataclass(frozen=True)
class TurnView:
    waterfall: Waterfall
    job_names: Mapping[str, str]
    say: Translator

    @property
    def source(self) -> str:
        first = self.waterfall.first
        return name_job(first.job, self.job_names, self.say) if first.job else self.say(f"origin.{first.origin}")

    @property
    def cause_ms(self) -> float | None:
        waterfall = self.waterfall
        return None if waterfall.cause == "unknown" else waterfall.ms_by_kind[waterfall.largest_kind]

    @property
    def _is_one_tool(self) -> bool:
        waterfall = self.waterfall
        return waterfall.ms_by_name["tool", waterfall.cause_name] >= 0.95 * waterfall.ms_by_kind["tool"]

    @property
    def short_cause(self) -> str:
        waterfall = self.waterfall
        if waterfall.cause == "tool" and self._is_one_tool:
            return self.say("span.tool", name=waterfall.cause_name)
        return self.say("cause.unknown" if waterfall.cause == "unknown" else f"part.{waterfall.cause}")

    @property
    def sentence(self) -> str:
        """The one sentence that names the cause."""
        waterfall, say = self.waterfall, self.say
        total, cause, name = units.duration(waterfall.end_ms), waterfall.cause, waterfall.cause_name
        if not all(turn.figures.timed for turn in waterfall.turns):
            return say("cause.untimed")
        part = units.duration(waterfall.ms_by_kind[waterfall.largest_kind])
        if cause == "unknown":
            is_gap = waterfall.largest_kind == "unaccounted"
            first = waterfall.first.figures
            is_start = (
                first.is_start_ambiguous and first.turn.calls[0].start_ms >= 0.9 * waterfall.ms_by_kind["unaccounted"]
            )
            key = "first" if not is_gap else "ambiguous" if is_start else "gap"
            return say(f"cause.unknown_{key}", total=total, part=part)
        spans = [span for span in waterfall.spans if span.kind == cause and not span.is_background]
        named = [span for span in spans if span.name == name]
        key, count = cause, len(spans)
        if cause == "tool":
            own_ms = waterfall.ms_by_name["tool", name]
            key = "tools" if not self._is_one_tool else "tool_calls" if len(named) > 1 else "tool"
            values = {"own": units.duration(own_ms), "count": len(named)}
            return say(f"cause.{key}", total=total, part=part, name=name, **values)
        if cause == "retry":
            count = sum(span.call is not None for span in spans)
        if cause == "queue":
            key = f"queue_{name}"
        elif cause in ("model", "retry", "subagent") and count > 1:
            key = f"{cause}_many"
        return say(f"cause.{key}", total=total, part=part, name=name or say("source.unknown"), count=count)

    @property
    def explanation(self) -> str:
        """What the cause means, or what to look at next."""
        waterfall, say = self.waterfall, self.say
        cause, spans = waterfall.cause, waterfall.spans
        calls = [span.call for span in spans if span.kind == cause and span.call]
        if cause == "model":
            written, prompt = sum(call.output_tokens or 0 for call in calls), max(c.prompt_tokens or 0 for c in calls)
            return say("hint.model", prompt=units.whole(prompt), output=units.whole(written)) if prompt else ""
        if cause == "retry":
            errors = dict.fromkeys(call.error for call in calls if call.error not in (None, "other"))
            return say.sentences(say.of("reason", f"model_{error}") for error in errors)
        if cause == "queue":
            return say(f"hint.queue_{waterfall.cause_name}")
        return say(f"hint.{cause}", id=waterfall.cause_name) if cause in ("prep", "compaction", "subagent") else ""

    @property
    def spending(self) -> str:
        spent, say = self.waterfall.spent, self.say
        if not spent.tokens:
            return say("turn.no_usage")
        key = "turn.spent_unpriced" if spent.usd is None else "turn.spent"
        return say(key, tokens=units.whole(spent.tokens), cost=format_cost(spent))

    @property
    def ending(self) -> str:
        """Say so if the turn was interrupted, or did not end in a reply."""
        say, turns, last = self.say, self.waterfall.turns, self.waterfall.turns[-1].figures
        lines = [say("turn.restarted")] if any(turn.continuation == "restart" for turn in turns) else []
        if last.turn.outcome != "ok" and not last.is_open:
            lines += [say("turn.failed"), say.of("reason", f"model_{last.turn.error}")]
        elif last.is_open or last.has_yielded:
            lines.append(say("turn.open" if last.is_open else "turn.yielded"))
        return say.sentences(lines)

    def label(self, span: Span) -> str:
        say = self.say
        if span.kind == "tool":
            text = say("span.tool_failed" if span.error else "span.tool", name=span.name)
        elif span.kind == "retry" and span.call:
            text = say("span.retry") + (f" (HTTP {span.call.http_status})" if span.call.http_status else "")
        elif span.kind == "subagent":
            text = say("span.subagent_background" if span.is_background else "span.subagent", id=span.name)
        else:
            text = say(f"span.queue_{span.name}" if span.kind == "queue" else f"part.{span.kind}")
        models = {other.name for other in self.waterfall.spans if other.call and other.name}
        return (
            f"{text} · {plain(span.name.partition('/')[2], 30)}"
            if span.call and span.name and len(models) > 1
            else text
        )

    @property
    def notes(self) -> list[str]:
        waterfall, figures = self.waterfall, self.waterfall.first.figures
        estimated = {span.kind for span in waterfall.spans if span.is_estimated}
        has_call_usage = any(span.tokens for span in waterfall.spans if span.call)
        applies = {
            "prep_in_model": waterfall.is_prep_in_model,
            "no_prep": not (figures.prep_known or figures.is_start_ambiguous or waterfall.is_prep_in_model),
            "ambiguous": figures.is_start_ambiguous and waterfall.cause != "unknown",
            "retries": waterfall.may_hide_retries and waterfall.cause == "model" and not waterfall.ms_by_kind["retry"],
            "compaction": "compaction" in estimated,
            "slot": "queue" in estimated,
            "codex": figures.turn.runtime == CODEX and len(figures.turn.calls) > 1 and not has_call_usage,
            "estimated": any(turn.figures.is_estimated for turn in waterfall.turns),
        }
        return [self.say(f"turn.note_{key}") for key, holds in applies.items() if holds]

    def as_json(self) -> Json:
        waterfall, first, last = self.waterfall, self.waterfall.first, self.waterfall.turns[-1].figures
        return {
            "id": waterfall.id,
            "session": first.session[:SHOWN_ID_CHARS],
            "at": format_iso(first.at),
            "agent": waterfall.agent,
            "source": first.origin,
            "job": name_job(first.job, self.job_names, self.say) if first.job else None,
            "runtime": first.figures.turn.runtime,
            "outcome": "unfinished" if last.is_open or last.has_yielded else last.turn.outcome,
            "error": last.turn.error,
            "total_ms": round(waterfall.end_ms),
            "cause": waterfall.cause,
            "cause_name": waterfall.cause_name or None,
            "cause_ms": None if self.cause_ms is None else round(self.cause_ms),
            "summary": self.say.sentences([self.sentence, self.explanation, self.ending]),
            "split_ms": {kind: round(ms) for kind, ms in waterfall.ms_by_kind.items()},
            **spending_as_json(waterfall.spent),
            "spans": [_span_as_json(span) for span in waterfall.spans],
            "notes": self.notes,
        }


def _span_as_json(span: Span) -> Json:
    content: Json = {"kind": span.kind, "start_ms": round(span.start_ms), "end_ms": round(span.end_ms)}
    content |= {"name": span.name or None, "tokens": span.tokens, "usd": span.usd and round(span.usd, 8)}
    content |= {"error": span.error, "estimated": span.is_estimated, "background": span.is_background}
    if span.call and span.tokens:
        content |= {"prompt_tokens": span.call.prompt_tokens, "cache_read_tokens": span.call.cache_read_tokens}
    return content
