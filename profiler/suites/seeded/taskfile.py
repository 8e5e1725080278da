"""What a task's file says of itself. It is read without running it."""

import ast
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...core import reading
from ...core.errors import BadInput
from ...core.record import describe_first_error
from ..run_format import Grading

Line = Annotated[str, Field(min_length=1, max_length=2000)]


class Heading(BaseModel):
    model_config = ConfigDict(alias_generator=str.upper, allow_inf_nan=False, strict=True)

    title: str = ""
    title_en: str = ""
    category: Annotated[str, Field(min_length=1, max_length=60)] = "general"
    difficulty: Literal["easy", "medium", "hard"] = "medium"
    timeout_s: float = Field(default=600, gt=0, le=86_400)
    rubric: dict[Line, Line] = {}
    judge_weight: float = Field(default=1, gt=0, le=1)

    @property
    def grading(self) -> Grading:
        return "automated" if not self.rubric else "hybrid" if self.judge_weight < 1 else "llm_judge"


def read(path: Path) -> tuple[Heading, str]:
    """Return the task's heading and its source."""
    source, names = reading.read_text(path, 1 << 20), {name.upper() for name in Heading.model_fields}
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", error)
        raise BadInput("task_syntax", path=path.name, line=getattr(error, "lineno", None) or 1, reason=reason) from None
    values = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if isinstance(target, ast.Name) and target.id in names:
                try:
                    values[target.id] = ast.literal_eval(statement.value)
                except (ValueError, TypeError):
                    raise BadInput("task_not_literal", path=path.name, key=target.id) from None
    try:
        heading = Heading.model_validate(values)
    except ValidationError as error:
        raise BadInput("task_field", path=path.name, **describe_first_error(error)) from None
    return heading, source
