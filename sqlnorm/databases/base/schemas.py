"""`Schemas`: the schemas that one connection can reach. In MySQL they are databases."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, Protocol, Self, TypeVar

from sqlnorm.errors import Advice, DatabaseError
from sqlnorm.messages import named
from sqlnorm.options import DdlOptions


class SchemaTarget(Protocol):
    """What Schemas needs of a `Target`, where each member is described."""

    driver_error: ClassVar[type[Exception]]
    name: str
    db_schema: str
    ddl: DdlOptions

    def copy_for(self, schema: str) -> Self:
        """A new target for another schema."""

    def table_key(self, table: str) -> str:
        """What all spellings of a name have in common."""

    def explain(self, error: Exception) -> str:
        """The text of a driver's error."""


AnyTarget = TypeVar("AnyTarget", bound=SchemaTarget)


class Schemas(ABC, Generic[AnyTarget]):
    """Gives a target for each schema. All share the connection of `home`, the first target."""

    noun: ClassVar[str] = "schema"
    # How to load a database that cannot have a schema of its own.
    advice: ClassVar[Advice] = {
        "db_schema": "To put it elsewhere, load it alone with --database and --db-schema."
    }

    def __init__(self, home: AnyTarget) -> None:
        self.home = home
        self._targets = {home.table_key(home.db_schema): home}

    @property
    def others(self) -> list[AnyTarget]:
        """The targets that have been asked for, apart from the home."""
        return [target for target in self._targets.values() if target is not self.home]

    def target_for(self, name: str) -> AnyTarget:
        """The target for a schema, which need not exist. Each schema has only one."""
        target = self.home.copy_for(name)
        return self._targets.setdefault(target.table_key(target.db_schema), target)

    def exists(self, target: AnyTarget) -> bool:
        """Whether a target's schema exists."""
        return target.table_key(target.db_schema) in map(target.table_key, self.names())

    def prepare(self, target: AnyTarget) -> None:
        """Make a schema ready to be written, or raise DatabaseError."""
        name = f"{self.noun} {named(target.db_schema)}"
        if self.is_reserved(target.db_schema):
            raise DatabaseError(
                f"cannot load into the {name}: {self.home.name} keeps that name for itself.",
                self.advice,
            )
        if self.exists(target):
            return
        if target.ddl.data_only:
            raise DatabaseError(
                f"there is no {name} in {self.home.name} to append to. The sources have several "
                f"databases, and each goes to the {self.noun} of its name.",
                self.advice,
            )
        try:
            self._require_creatable(target)
        except target.driver_error as error:
            raise DatabaseError(
                f"cannot create the {name} in {self.home.name}: {target.explain(error)}. The "
                f"sources have several databases, and each needs a {self.noun} of its name. "
                "Have it created for this user.",
                self.advice,
            ) from None

    @abstractmethod
    def names(self) -> list[str]:
        """The schemas that exist."""

    @abstractmethod
    def with_records(self) -> list[str]:
        """The schemas that have a sqlnorm_tables."""

    @abstractmethod
    def tables_in(self, name: str) -> list[str]:
        """The tables and views of a schema."""

    @abstractmethod
    def is_reserved(self, name: str) -> bool:
        """Whether a name belongs to the database system itself."""

    def _require_creatable(self, target: AnyTarget) -> None:
        """Fail now if a missing schema cannot be created. By default its first table creates it."""

    def drop_unused(self) -> None:
        """Drop the schemas that `prepare` has created and that no table has come into."""
