"""The bug report that a job starts from."""

import re

from autofix.contracts.model import Model

_STARTS_A_TRACE = re.compile(r"Traceback \(most recent|File \"|[=_]{5}|(file://|node:|/)\S{1,400}:\d{1,9}$")
_ERROR = re.compile(r"(?:E |Uncaught )?([\w.$]{0,200}(?:Error|Exception|Exit|Warning)\b(?:[: ].*)?)")
_PYTHON_FRAME = re.compile(r"File \"[^\"]{1,1000}\", line \d{1,9}, in (\w+)")


class BugReport(Model):
    text: str
    url: str | None = None
    attachments: tuple[str, ...] = ()
    """These name files in the job's `attachments` folder."""

    @property
    def title(self) -> str:
        """Return the first line or, if the report is a stack trace, its error and the function that raised it."""
        tidy = (" ".join(line.strip().lstrip("#").split()) for line in self.text.splitlines())
        lines = [line for line in tidy if line and not line.startswith(("```", "~~~"))]
        if not (lines and _STARTS_A_TRACE.match(lines[0])):
            return lines[0][:200] if lines else ""
        errors, function = [], ""
        for line in lines:
            if frame := _PYTHON_FRAME.fullmatch(line):
                function = frame[1]
            elif error := _ERROR.fullmatch(line):
                errors.append(f"{error[1][:150]} in {function}()" if function else error[1])
        # Python prints the final error last, and the others print it first.
        return (errors[-1 if function else 0] if errors else lines[0])[:200]
