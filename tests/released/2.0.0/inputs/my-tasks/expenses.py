from taskkit import Case, Solution, same

TITLE = "Total the approved expenses"


def make(rng):
    taxi, hotel, refused = rng.sample(range(20, 900), 3)
    total = taxi + hotel
    return Case(
        prompt="Add up the approved expenses in claims.csv. Write the amount alone to total.txt.",
        files={"claims.csv": f"item,amount,approved\ntaxi,{taxi},yes\nbar,{refused},no\nhotel,{hotel},yes\n"},
        outputs=["total.txt"],
        check=lambda work: {"total": same(work.text("total.txt"), total)},
        right=[
            Solution({"total.txt": str(total)}),
            Solution(run="awk -F, '/yes/ {sum += $2} END {printf \"$%.2f\", sum}' claims.csv > total.txt"),
        ],
        wrong={
            "counts the refused claim": Solution({"total.txt": str(total + refused)}),
            "misses a row": Solution({"total.txt": str(taxi)}),
            "answers only in the chat": Solution(reply=str(total)),
        },
    )
