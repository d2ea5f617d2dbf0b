"""The lines that mysqldump prints for its user, which get into a dump by 2>&1 or docker's -t."""

import re

_PROGRAM = rb"(?:[\w./\\:-]{0,99}[/\\])?(?:mysqldump|mariadb-dump|mysqlpump)(?:\.exe)?: "
_WARNING = (
    rb"\[(?:Warning|Note)\] |Warning[:!] |WARNING: |Info: |Deprecated program name"
    # The second lines of two warnings.
    rb"|In order to ensure a consistent backup|support 'SHOW CREATE TRIGGER'"
)
# The start of any such line.
TOOL_MESSAGE = rb"%b|%b" % (_PROGRAM, _WARNING)

# mysqldump carries on after these errors, which concern no table's definition or rows.
_HARMLESS_ERROR = rb"Error: .* when trying to dump (?:tablespaces|masking)"
_FAILURE = re.compile(rb"%b(?!%b|%b)" % (_PROGRAM, _WARNING, _HARMLESS_ERROR))


def is_failure(line: bytes) -> bool:
    """Whether a line says that the tool failed.

    >>> is_failure(b"mysqldump: Got errno 28 on write"), is_failure(b"mysqldump: [Warning] ...")
    (True, False)
    """
    return bool(_FAILURE.match(line))
