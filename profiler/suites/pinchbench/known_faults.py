"""Known faults of the pinned commit's tasks. Their scores are kept as they are; each has a `fault.` line of text."""

from collections.abc import Iterable

_TASKS = {
    "free_credit": ("cicd_pipeline_debug", "k8s_debugging", "multi_file_refactoring", "selector_fix"),
    "scans_prompts": ("session_chain_analysis",),
    "any_reply": ("sanity",),
    "pasted_prompt": ("browser_automation",),
    "image_cap": ("image_gen",),
    "pattern_cap": ("meeting_gov_controversy",),
    "wrong_ranking": ("log_apache_top_errors",),
    "read_only": ("memory",),
    "any_search": ("market_research",),
    "keywords": ("gws_email_triage", "gws_cross_service", "gws_task_management", "gh_issue_triage"),
    "cut_prompt": ("polymarket_briefing",),
}


def find_among(task_ids: Iterable[str]) -> dict[str, list[str]]:
    present = set(task_ids)
    found = {fault: [task for name in names if (task := f"task_{name}") in present] for fault, names in _TASKS.items()}
    return {fault: tasks for fault, tasks in found.items() if tasks}
