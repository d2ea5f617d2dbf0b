"""Queries on the Postgres catalog: a table's owner, grants, views and other dependents."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.wiki_views import MARK
from sqlnorm.dialects import postgres_keys
from sqlnorm.dialects.postgres import fit_name, quote_name
from sqlnorm.dialects.postgres_keys import is_ours

_VIEWS = """
    SELECT v.oid::regclass::text, pg_get_viewdef(v.oid), coalesce(v.reloptions, '{}'),
        v.relowner::regrole::text, pg_has_role(v.relowner, 'USAGE'),
        coalesce(starts_with(obj_description(v.oid, 'pg_class'), %(mark)s), false),
        array_remove(array_agg(DISTINCT a.attname::text), NULL)
    FROM pg_depend d
    JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    JOIN pg_class v ON v.oid = r.ev_class AND v.relkind = 'v' AND r.rulename = '_RETURN'
    LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = %(table)s
    GROUP BY v.oid ORDER BY v.oid DESC
"""
# A normal dependency would make DROP fail. The others would be dropped with it, unnoticed.
# Our own foreign keys move to the new table, which gets our own triggers anew.
_OTHER_DEPENDENTS = f"""
    WITH own AS (
        SELECT 'pg_class'::regclass AS catalog, %(table)s::oid AS id
        UNION SELECT 'pg_type'::regclass, reltype FROM pg_class WHERE oid = %(table)s
        UNION SELECT classid, objid FROM pg_depend
        WHERE refclassid = 'pg_class'::regclass AND refobjid = %(table)s AND deptype IN ('a', 'i')
    )
    SELECT coalesce(
        (SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite
         WHERE d.classid = 'pg_rewrite'::regclass AND oid = d.objid AND rulename = '_RETURN'),
        pg_describe_object(d.classid, d.objid, 0))
    FROM pg_depend d JOIN own ON (d.refclassid, d.refobjid) = (own.catalog, own.id)
    WHERE CASE WHEN (d.classid, d.objid) IN (SELECT * FROM own)
        THEN d.classid::regclass::text
            IN ('pg_trigger', 'pg_policy', 'pg_rewrite', 'pg_publication_rel')
            AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE d.classid = 'pg_trigger'::regclass AND oid = d.objid
                    AND starts_with(tgname, 'sqlnorm_')
                    AND obj_description(tgfoid, 'pg_proc') = '{postgres_keys.MARK}')
        ELSE d.deptype = 'n'
            AND NOT (d.classid = 'pg_constraint'::regclass AND {is_ours("d.objid")})
            AND NOT EXISTS (
            SELECT FROM pg_rewrite r JOIN pg_class v ON v.oid = r.ev_class
            WHERE d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND v.relkind = 'v'
                AND r.rulename = '_RETURN' AND d.refobjid = %(table)s) END
    UNION SELECT 'row-level security' FROM pg_class WHERE oid = %(table)s AND relrowsecurity
    UNION SELECT 'its parent ' || inhparent::regclass FROM pg_inherits WHERE inhrelid = %(table)s
    ORDER BY 1
"""
_GRANTS = """
    SELECT g.privilege_type, acl.column_name,
        CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END, g.is_grantable
    FROM (
        SELECT NULL AS column_name, coalesce(relacl, acldefault(
            CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)) AS entries
        FROM pg_class WHERE oid = %(table)s
        UNION ALL SELECT attname::text, attacl FROM pg_attribute
        WHERE attrelid = %(table)s AND NOT attisdropped
    ) acl, aclexplode(acl.entries) g
"""
_OWNED_SEQUENCES = """
    SELECT attname::text, s.oid::regclass::text, relname::text, deptype = 'i'
    FROM pg_depend JOIN pg_class s ON (classid, objid) = ('pg_class'::regclass, s.oid)
    JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
    WHERE relkind = 'S' AND refclassid = 'pg_class'::regclass AND refobjid = %(table)s
"""
_CONSTRAINTS = """
    SELECT conname::text, attname::text FROM pg_constraint
    LEFT JOIN pg_attribute ON contype = 'n' AND (attrelid, attnum) = (conrelid, conkey[1])
    WHERE conrelid = %(table)s
"""
_COLUMN_TYPES = """
    SELECT attname::text, format_type(atttypid, atttypmod)
        || coalesce(' COLLATE ' || nullif(nullif(attcollation, 0), 100)::regcollation, '')
    FROM pg_attribute WHERE attrelid = %(table)s AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""


@dataclass(frozen=True)
class DependentView:
    """A view that selects from a table."""

    name: str  # Names here are quoted and qualified.
    select: str
    options: list[str]
    owner: str
    may_alter: bool
    is_ours: bool
    columns_used: list[str]

    @property
    def redefinition(self) -> str:
        """The statement that points the view at whichever table now has the name."""
        options = f" WITH ({', '.join(self.options)})" if self.options else ""
        return f"CREATE OR REPLACE VIEW {self.name}{options} AS {self.select}"


@dataclass(frozen=True)
class Grant:
    """A privilege on a table or a sequence, or on one column."""

    privilege: str
    column: str | None
    grantee: str
    is_grantable: bool

    def statement(self, quoted: str) -> str:
        """The GRANT that gives this privilege on a table or a sequence."""
        column = f" ({quote_name(self.column)})" if self.column else ""
        option = " WITH GRANT OPTION" if self.is_grantable else ""
        return f"GRANT {self.privilege}{column} ON {quoted} TO {self.grantee}{option}"


@dataclass(frozen=True)
class OwnedSequence:
    """A sequence that belongs to a column."""

    column: str
    quoted: str
    name: str
    is_identity: bool


@dataclass(frozen=True)
class Relation:
    """A table, view, index or sequence. `kind` is its relkind in pg_class."""

    connection: Connection
    oid: int
    kind: str
    owner: str
    may_alter: bool

    @classmethod
    def find(cls, connection: Connection, quoted: str) -> "Relation | None":
        """The relation of this name, or None if there is none."""
        found = connection.execute(
            "SELECT oid, relkind, relowner::regrole::text, pg_has_role(relowner, 'USAGE') "
            "FROM pg_class WHERE oid = to_regclass(%s)",
            [quoted],
        ).fetchone()
        return cls(connection, *found) if found else None

    @classmethod
    def get(cls, connection: Connection, quoted: str) -> "Relation":
        """The relation of this name, which must exist."""
        relation = cls.find(connection, quoted)
        assert relation
        return relation

    def _query(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, {"table": self.oid, "mark": MARK}).fetchall()

    def views(self) -> list[DependentView]:
        """The views that select from it, newest first."""
        return [DependentView(*row) for row in self._query(_VIEWS)]

    def other_dependents(self) -> list[str]:
        """Descriptions of all else that dropping it would lose or break."""
        return [description for (description,) in self._query(_OTHER_DEPENDENTS)]

    def grants(self) -> list[Grant]:
        """The privileges on it and on its columns."""
        return [Grant(*row) for row in self._query(_GRANTS)]

    def sequences(self) -> list[OwnedSequence]:
        """The sequences that belong to its columns."""
        return [OwnedSequence(*row) for row in self._query(_OWNED_SEQUENCES)]

    def constraints(self) -> dict[str, str | None]:
        """The names of its constraints. Postgres 18 has one for each NOT NULL, with its column."""
        return dict(self._query(_CONSTRAINTS))

    def column_types(self) -> dict[str, str]:
        """The type and collation of each column, in order."""
        return dict(self._query(_COLUMN_TYPES))


def numbered_names(wanted: str) -> Iterator[str]:
    """The wanted name, and then the same with 1, 2 and so on after it, all cut to fit."""
    yield fit_name(wanted)
    for number in count(1):
        yield fit_name(f"{wanted}{number}")


def unused_name(connection: Connection, schema: str, wanted: str) -> str:
    """The wanted name for a relation, with a number after it if it is taken."""
    return next(
        name
        for name in numbered_names(wanted)
        if not Relation.find(connection, f"{quote_name(schema)}.{quote_name(name)}")
    )
