"""An MCP server on standard input and output, as large and as slow to start as asked. It needs only Python.

python mcp_server.py TOOLS SECONDS
"""

import json
import sys
import time
from typing import Any


def _tool(number: int) -> dict[str, Any]:
    fields = ("project", "title", "status", "owner", "due_date", "labels")
    return {
        "name": f"update_record_{number}",
        "description": f"Changes a record of kind {number} in the tracker, and returns the record as it then stands.",
        "inputSchema": {
            "type": "object",
            "properties": {name: {"type": "string", "description": f"The record's new {name}."} for name in fields},
        },
    }


def main(tools: int, delay_s: float) -> None:
    time.sleep(delay_s)
    for line in sys.stdin:
        request = json.loads(line)
        results = {
            "initialize": {
                "protocolVersion": request.get("params", {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "simulated", "version": "1"},
            },
            "tools/list": {"tools": [_tool(number) for number in range(tools)]},
        }
        if "id" in request:
            answer = {"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
