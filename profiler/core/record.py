"""The base of every stored type."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

# These bounds are far outside anything real, and narrow enough that sums and products stay finite.
Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=-1e15, le=1e15)]


class Record(BaseModel):
    # Unknown keys are kept, so that saving a file as a baseline loses nothing.
    model_config = ConfigDict(extra="allow", allow_inf_nan=False, protected_namespaces=(), defer_build=True)


def describe_first_error(error: ValidationError) -> dict[str, str]:
    """Return the `key` and the `reason` of the first validation error, as values for a message."""
    first = error.errors()[0]
    return {"key": ".".join(map(str, first["loc"])), "reason": first["msg"].removeprefix("Value error, ")}
