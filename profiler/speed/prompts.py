"""The prompts of the six tests. Each names the tools and commands that it needs, and no others."""

import hashlib
import itertools
import random
from dataclasses import dataclass

from .results.schema import (
    COMMAND_CHAIN,
    CONTROL,
    FILE_CHAIN,
    GENERATION,
    PROBES,
    REASONING,
    RECOVERY,
    SEARCH,
    TESTS,
    WARM_UP,
)

TEST_NAMES = {
    "zh": dict(zip(TESTS, ("生成速度", "推理与首字", "搜索工具", "文件读写", "多步命令", "出错恢复"), strict=True)),
    "en": dict(
        zip(TESTS, ("Generation", "Reasoning", "Search", "File chain", "Command chain", "Recovery"), strict=True)
    ),
}
REQUIRED_TOOLS = {
    SEARCH: {"web_search"},
    FILE_CHAIN: {"exec", "read"},
    COMMAND_CHAIN: {"exec"},
    RECOVERY: {"web_fetch", "web_search"},
}

_TEMPLATES = {
    "zh": {
        WARM_UP: "这是一次连通检查，无需任何工具。请只回复：OK",
        GENERATION: "请写一段约300字的中文短文，讲清量子纠缠是怎么回事。全程不使用工具，写完即止。",
        REASONING: (
            "请不借助工具解这道题。某水池装有三根水管：只开甲管，6小时可注满；只开乙管，8小时可注满；"
            "只开丙管，12小时可放空一整池水。现在水池是空的，三根管一齐打开，几小时后水满？"
            "请逐步推导，最后用分数写出结果。"
        ),
        SEARCH: '请调用 web_search 一次，查询 "OpenClaw AI assistant {topic}"，再逐行列出结果的标题。别的都不用做。',
        FILE_CHAIN: (
            "请完成下面三步，上一步返回后再做下一步，命令照抄：\n"
            "1. 调用 exec 运行 `echo {text} > {file}`\n"
            "2. 调用 read 查看 `{file}`\n"
            "3. 调用 exec 运行 `rm {file}`\n"
            "最后简要说明每一步的结果。"
        ),
        COMMAND_CHAIN: (
            "请分两次调用，上一条命令返回后再运行下一条：\n"
            "1. 调用 exec 运行 `node --version`\n"
            "2. 调用 exec 运行 `python3 --version`\n"
            "最后用一句话比较这两个版本号。"
        ),
        RECOVERY: (
            "请按顺序做：\n"
            "1. 调用 web_fetch 打开 {url} （预计会失败）\n"
            '2. 失败以后改用 web_search 查询 "HTTP 500 status {topic}"\n'
            "3. 参考查到的内容，用一句话说明 HTTP 500 的含义。"
        ),
    },
    "en": {
        WARM_UP: "This is a connection check and needs no tool. Reply with just: OK",
        GENERATION: (
            "In about 300 characters of English, explain quantum entanglement. Use no tool, and stop when done."
        ),
        REASONING: (
            "Solve this without any tool. A pool has three pipes. The first alone fills it in 6 hours, the second "
            "alone fills it in 8 hours, and the third alone drains it in 12 hours. The pool is empty and all three "
            "are opened together. After how many hours is it full? Work step by step, and end with a fraction."
        ),
        SEARCH: (
            'Call web_search once with the query "OpenClaw AI assistant {topic}", then list the titles of the '
            "results, one to a line. Do nothing else."
        ),
        FILE_CHAIN: (
            "Do these three steps, each after the one before has returned, with the commands as given:\n"
            "1. Call exec with `echo {text} > {file}`\n"
            "2. Call read on `{file}`\n"
            "3. Call exec with `rm {file}`\n"
            "Then say briefly how each step went."
        ),
        COMMAND_CHAIN: (
            "Make two separate calls, the second after the first has returned:\n"
            "1. Call exec with `node --version`\n"
            "2. Call exec with `python3 --version`\n"
            "Then compare the two version numbers in one sentence."
        ),
        RECOVERY: (
            "Do this in order:\n"
            "1. Call web_fetch on {url} (it is expected to fail)\n"
            '2. After it fails, call web_search with the query "HTTP 500 status {topic}"\n'
            "3. From what you find, explain HTTP 500 in one sentence."
        ),
    },
}

# OpenClaw and search providers cache a repeated query, so each round adds three ordinary words to it.
_TOPIC_WORDS = (
    ("simple", "short", "practical", "complete", "basic", "clear", "quick", "detailed", "plain", "current"),
    ("beginner", "developer", "technical", "user", "online", "general", "server", "web", "official", "community"),
    ("guide", "overview", "summary", "introduction", "notes", "explanation", "reference", "questions", "tips", "facts"),
)
_TOPICS = [" ".join(words) for words in itertools.product(*_TOPIC_WORDS)]


@dataclass(frozen=True)
class Question:
    """The prompt for one test in one round, with the file name and text that Test 4 uses."""

    test: str
    round: int
    prompt: str
    file: str
    file_text: str


def hash_prompts(language: str) -> str:
    templates = "\n".join(text for test, text in _TEMPLATES[language].items() if test in TESTS)
    return hashlib.sha256(templates.encode()).hexdigest()[:12]


def is_benchmark_prompt(message: str) -> bool:
    return any(text.partition("{")[0][:60] in message for texts in _TEMPLATES.values() for text in texts.values())


def build_question(
    test: str, round_number: int, *, run_id: str, language: str, error_url: str, folder: str, is_windows: bool = False
) -> Question:
    topic = _TOPICS[(random.Random(run_id).randrange(len(_TOPICS)) + 111 * round_number) % len(_TOPICS)]
    file, text = f"{folder}clawprof_{run_id}_{round_number}.txt", f"probe{run_id[::-1]}{round_number}"
    template = _TEMPLATES[language][GENERATION if test == CONTROL else WARM_UP if test in PROBES else test]
    if is_windows:  # PowerShell's `>` writes UTF-16, and Python's installer makes no `python3`.
        template = template.replace("> {file}", "| Set-Content {file}").replace("python3", "python")
    return Question(test, round_number, template.format(topic=topic, file=file, text=text, url=error_url), file, text)
