"""BenchExec's tool-info module for Polycube.

Put this folder on PYTHONPATH and write `tool=".polycube_tool"` in the benchmark definition.
"""

import json
from collections.abc import Sequence

from benchexec import result
from benchexec.tools.template import BaseTool2

VIOLATIONS: dict[str, str] = {
    "unreach-call": result.RESULT_FALSE_REACH,
    "no-overflow": result.RESULT_FALSE_OVERFLOW,
}


class Tool(BaseTool2):
    """Polycube, a word-level model checker for C, BTOR2 and AIGER."""

    def name(self) -> str:
        return "Polycube"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return tool_locator.find_executable("polycube")

    def version(self, executable: str) -> str:
        return self._version_from_tool(executable, line_prefix="polycube")

    def cmdline(
        self,
        executable: str,
        options: Sequence[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        settings: dict[str, str] = task.options or {}
        command: list[str] = [executable, "check", "--json", *options]
        if task.property_file and settings.get("language", "C") == "C":
            command += ["--spec", task.property_file]
        if "data_model" in settings:
            command += ["--data-model", settings["data_model"]]
        return [*command, "--", *task.input_files]

    def determine_result(self, run: BaseTool2.Run) -> str:
        line: str | None = next((line for line in run.output if line.startswith("{")), None)
        if line is None:
            return result.RESULT_ERROR
        answer = json.loads(line)
        if answer["verdict"] != "unsafe":
            return result.RESULT_TRUE_PROP if answer["verdict"] == "safe" else result.RESULT_UNKNOWN
        if "--spec" not in run.cmdline:
            return result.RESULT_FALSE_PROP
        # Other undefined behaviour says nothing about the property that was asked for.
        return VIOLATIONS.get(answer["property_name"], result.RESULT_UNKNOWN)
