"""Reading a checkout, through `suite list` and `suite prepare`."""

import subprocess
from dataclasses import replace

import pytest

from profiler.suites.pinchbench import checkout as pinned
from profiler.suites.pinchbench import mocks
from profiler.suites.pinchbench.options import PinchBenchOptions
from profiler.suites.pinchbench.pinchbench_suite import PinchBenchSuite
from profiler.suites.pinchbench.taskfile import split_sections
from tests.support.checkouts import checkout, contents, task

MANIFEST = """# A comment.
run_first: [task_sanity]
core:
  - task_essay  # And one at a line's end.
categories:
  writing: [task_essay, task_sanity]
  empty:
  Coding: [task_code]
"""


@pytest.fixture
def root(tmp_path):
    tasks = {"sanity": task(), "essay": task(grading_type="hybrid", category="Other"), "code": task()}
    return checkout(tmp_path / "bench", tasks, manifest=MANIFEST)


@pytest.fixture
def listed(clawprof):
    return lambda root, *options: clawprof("suite", "list", "pinchbench", "--bench-root", root, "--json", *options)


def loaded(root, name):
    with PinchBenchSuite("pinchbench").open_tasks(PinchBenchOptions(suite="pinchbench", bench_root=root), print) as (
        suite,
        _,
    ):
        return suite.tasks[name]


def test_the_manifest_gives_order_and_category(root, listed):
    assert [(t["id"], t["category"], t["grading"]) for t in listed(root).json["tasks"]] == [
        ("task_sanity", "writing", "automated"),
        ("task_essay", "writing", "hybrid"),
        ("task_code", "Coding", "automated"),
    ]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--variant", "core"], "essay"),
        (["--bench-variant", "automated-only"], "sanity code"),
        (["--bench-category", "coding"], "code"),
        (["--category", "coding+writing"], "sanity essay code"),
        (["--task", "task_code,task_sanity", "--task", "task_code"], "code sanity"),
    ],
)
def test_selection(root, listed, options, names):
    assert [t["id"] for t in listed(root, *options).json["tasks"]] == [f"task_{name}" for name in names.split()]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--task", "task_esay"], "Did you mean task_essay?"),
        (["--category", "maths"], "There are: coding, writing"),
        (["--variant", "core", "--task", "task_code"], "task_code is outside"),
        (["--variant", "core", "--category", "coding"], "No task of this suite fits"),
        (["--variant", "some"], "--variant is wrong"),
    ],
)
def test_a_wrong_selection_is_named(root, listed, options, said):
    done = listed(root, *options)
    assert (done.code, said in done.json["error"]) == (2, True)


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        ("categories:\n  a: [task_a\n  b: x", "not valid YAML at line 3"),
        ("- task_a", "lists no tasks"),
        ("# Nothing.", "lists no tasks"),
        ("categories:\n  a: task_a", "categories.a should be a list"),
        ("tasks: [../../secret]", "tasks should be a list"),
        ("tasks: [task_a]\ncore: [task_b]", "core names task_b"),
        ("tasks: [task_a]\ntasks: [task_b]", "gives tasks twice"),
        ("a: &a [x, x]\ntasks: *a", "alias *a"),
        ("tasks: " + "[" * 5000, "nested past"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_manifest_is_refused(tmp_path, listed, manifest, said):
    done = listed(checkout(tmp_path, {"a": task()}, manifest=manifest))
    assert (done.code, "manifest.yaml" in done.err, said in done.err) == (2, True, True)


def test_older_layouts_load(tmp_path, listed):
    checkout(
        tmp_path, {"02_b": task(category="Mail"), "01_a": task(), "XX_name": task()}, manifest="tasks: [task_02_b]"
    )
    assert [(t["id"], t["category"]) for t in listed(tmp_path).json["tasks"]] == [("task_02_b", "mail")]
    (tmp_path / "tasks" / "manifest.yaml").unlink()
    assert [t["id"] for t in listed(tmp_path).json["tasks"]] == ["task_01_a", "task_02_b"]


def fixture(**entry):
    return task(workspace_files=[entry])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *(
            (fixture(path=name, content="x"), "outside the workspace")
            for name in ("../x", "/etc/x", "a/../../x", "..\\x", ".")
        ),
        (fixture(source="real.txt", dest="../x"), "outside the workspace"),
        *((fixture(source=name, dest="x"), "outside assets/") for name in ("../tasks/task_good.md", "link.txt")),
        (fixture(source="gone.txt", dest="x"), "assets/gone.txt is missing"),
        (fixture(path="x"), "content | source"),
        (task(workspace_files=[{"path": "a", "content": ""}, {"path": "a/b", "content": ""}]), "also given as a file"),
        (task(timeout_seconds=-1), "timeout_seconds is wrong"),
        (task(grading_type="vibes"), "grading_type is wrong"),
        (task(prompt=""), "lacks the section ## Prompt"),
        (task().replace("```python", "```"), "lacks the section ## Automated Checks"),
        ("## Prompt\nHello", "two `---` lines"),
        ("---\nname: a\n\tid: b\n---\n", "line 3"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_faulty_task_is_set_aside_with_its_cause(tmp_path, listed, text, said):
    root = checkout(tmp_path / "bench", {"bad": text, "good": task()}, {"real.txt": "x"})
    (root / "assets" / "link.txt").symlink_to(root / "tasks" / "task_good.md")
    bad, good = listed(root).json["tasks"]
    assert (said in bad["problem"], good["problem"]) == (True, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_task_saved_on_windows_is_the_same_task(tmp_path, encoding):
    text = task("写一封信。\n\n---", workspace_files=[{"path": "a.txt", "content": "甲\n乙\n"}])
    root = checkout(tmp_path, {"plain": text, "saved": text.replace("\n", "\r\n").encode(encoding)})
    plain, saved = loaded(root, "task_plain"), loaded(root, "task_saved")
    assert (saved.messages[0].text, saved.files, saved.key) == ("写一封信。\n\n---", plain.files, plain.key)


def test_a_heading_in_a_code_fence_belongs_to_the_prompt():
    assert split_sections("## Prompt\nUse:\n```\n## Title\n```\n### Part\n## Next\nb") == {
        "Prompt": "Use:\n```\n## Title\n```\n### Part",
        "Next": "b",
    }
    assert split_sections("## Prompt\n```\nnever closed\n## Next\nb")["Next"] == "b"


def test_prerequisites_name_programs_and_a_service():
    programs, service = mocks.parse_prerequisites(["npm:@juppytt/fws", "cli:gh"], "skills")
    assert (programs, service.endswith("fws server start")) == (("fws", "gh"), True)
    assert mocks.parse_prerequisites(["cli:jq", "npm:left-pad@1.3"], "skills") == (("jq", "left-pad"), "")


def pin(monkeypatch, **changes):
    monkeypatch.setattr(pinned, "PINCHBENCH", replace(pinned.PINCHBENCH, **changes))


@pytest.fixture
def published(root, monkeypatch):
    """The pinned commit is not its repository's newest, and only the second address has it."""

    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.test", *arguments]
        return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout.strip()

    git("init"), git("add", "."), git("commit", "-m", "Pinned")
    commit = git("rev-parse", "HEAD")
    git("commit", "--allow-empty", "-m", "Later")
    pin(monkeypatch, commit=commit, repositories=(str(root / "nowhere"), root.as_uri()))
    monkeypatch.setattr(mocks, "PROGRAMS", ())
    return root


def test_prepare_clones_the_pinned_commit_and_then_only_verifies(published, tmp_path, clawprof):
    copy = tmp_path / "my tasks"
    done = clawprof("suite", "prepare", "pinchbench", "--bench-root", copy)
    assert (done.code, pinned.PINCHBENCH.commit in done.out, (copy / "tasks" / "task_code.md").exists()) == (
        0,
        True,
        True,
    )
    with PinchBenchSuite("pinchbench").open_tasks(PinchBenchOptions(suite="pinchbench", bench_root=copy), print) as (
        suite,
        _,
    ):
        assert suite.origin.official
    (copy / "tasks" / "task_code.md").write_text(task("Easier."))
    before = contents(copy)
    again = clawprof("suite", "prepare", "--bench-root", copy, "--json").json
    assert (again["fetched"], again["changed"], contents(copy)) == (False, ["tasks/task_code.md"], before)
    with PinchBenchSuite("pinchbench").open_tasks(PinchBenchOptions(suite="pinchbench", bench_root=copy), print) as (
        suite,
        _,
    ):
        assert not suite.origin.official


def test_prepare_leaves_a_wrong_folder_alone(published, clawprof, monkeypatch, tmp_path):
    before = contents(published)
    assert f"not {pinned.PINCHBENCH.commit}" in clawprof("suite", "prepare", "--bench-root", published).err
    assert "not a git checkout" in clawprof("suite", "prepare", "--bench-root", published / "tasks").err
    assert contents(published) == before
    pin(monkeypatch, repositories=(str(tmp_path / "nowhere"),))
    done = clawprof("suite", "prepare", "--bench-root", tmp_path / "new" / "copy")
    assert (done.code, list((tmp_path / "new").iterdir())) == (3, [])


def test_the_tasks_are_fetched_at_their_first_use(published, clawprof):
    assert clawprof("suite", "list", "pinchbench", "--json").json["task_commit"] == pinned.PINCHBENCH.commit
