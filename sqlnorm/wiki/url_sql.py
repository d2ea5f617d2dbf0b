"""SQL that puts a URL together from the two pieces that `externallinks` has held since 2023.

`el_to_path` is all that follows the host and the port. `el_to_domain_index` has these forms:

    https://org.example.www.:8080      https://www.example.org:8080
    http://V4.192.0.2.1.               http://192.0.2.1
    http://V6.2001.DB8.0.0.0.0.0.1.    http://[2001:DB8:0:0:0:0:0:1]
    mailto:org.example.@ann            mailto:ann@example.org

It uses only functions that DuckDB, Postgres and SQLite share, and none of those finds a character.
"""


def _from_first(text: str, character: str) -> str:
    """The end of a text, from a character's first place on. It is empty if there is none."""
    return f"ltrim({text}, replace({text}, '{character}', ''))"


def _before(text: str, end: str) -> str:
    """A text without an end that it is known to have."""
    return f"substr({text}, 1, length({text}) - length({end}))"


def with_url_pieces(table: str) -> str:
    """A subquery for the table, with the further columns that `URL_FROM_PIECES` reads."""
    from_colon = _from_first("el_to_domain_index", ":")
    return f"""(
    SELECT *, {_before("el_to_domain_index", "authority")} AS scheme,
        rtrim({_before("authority", "after_host")}, '.') AS host
    FROM (
        SELECT *, CASE WHEN el_to_domain_index LIKE 'mailto:%' THEN {_from_first("authority", "@")}
            ELSE {_from_first("authority", ":")} END AS after_host
        FROM (
            SELECT *, substr({from_colon},
                CASE WHEN {from_colon} LIKE '://%' THEN 4 ELSE 2 END) AS authority
            FROM {table} stored
        ) without_scheme
    ) without_host
)"""


_FROM_DOT = _from_first("remaining", ".")
# Each step moves the first remaining label to the front of the name.
_HOST = f"""CASE substr(link.host, 1, 3)
    WHEN 'V4.' THEN substr(link.host, 4)
    WHEN 'V6.' THEN '[' || replace(substr(link.host, 4), '.', ':') || ']'
    ELSE (
        WITH RECURSIVE labels(remaining, name) AS (
            SELECT link.host || '.', substr(link.host, 1, 0)
            UNION ALL
            SELECT substr({_FROM_DOT}, 2), '.' || {_before("remaining", _FROM_DOT)} || name
            FROM labels WHERE remaining <> ''
        ) SELECT substr(name, 2) FROM labels WHERE remaining = ''
    ) END"""

URL_FROM_PIECES = f"""nullif(link.scheme, '') || CASE
    WHEN link.after_host NOT LIKE '@%' THEN {_HOST} || link.after_host
    WHEN link.host = '' THEN substr(link.after_host, 2)
    ELSE substr(link.after_host, 2) || '@' || {_HOST}
    END || coalesce(link.el_to_path, '')"""
