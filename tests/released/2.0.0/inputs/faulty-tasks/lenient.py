"""Its check passes any work, which `suite check` has to find."""

from taskkit import Case, Solution


def make(rng):
    return Case(
        prompt="Write anything to out.txt.",
        outputs=["out.txt"],
        check=lambda work: {"anything": True},
        right=[Solution({"out.txt": "a"}), Solution({"out.txt": "b"})],
        wrong={name: Solution({"out.txt": name}) for name in ("x", "y", "z")},
    )
