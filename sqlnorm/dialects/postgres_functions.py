"""The functions that a table's rules call in Postgres. The tables of a schema share them.

None depends on the database's locale or search path. Indexes hold their results, so a function
that is to behave otherwise needs a new name.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from sqlnorm.dialects.postgres import do_block, quote_name, quote_text
from sqlnorm.dialects.postgres_keys import MARK
from sqlnorm.model.collations import Collation, has_stable_case

# No character in between has another case or form. Those above are folded alike.
_LETTER_RANGES = (range(1, 0x3100), range(0xFB00, 0x10000))
_EMOJI = "\U0001f600"
# It keeps one load from dropping a function that another has begun to use.
_LOCK = "hashtext('sqlnorm'), hashtext('functions')"


@dataclass(frozen=True, order=True)
class Function:
    """A function that we create. `definition` is all that follows its parameters."""

    name: str
    parameters: str
    definition: str


def _immutable(name: str, parameters: str, result: str, language: str, body: str) -> Function:
    definition = f"RETURNS {result} LANGUAGE {language} IMMUTABLE AS {quote_text(body)}"
    return Function(f"sqlnorm_{name}", parameters, definition)


JSON_VALID = _immutable(
    "json_valid",
    "text",
    "boolean",
    "plpgsql STRICT",
    "BEGIN PERFORM $1::json; RETURN true; EXCEPTION WHEN data_exception THEN RETURN false; END",
)
UNSIGNED = _immutable(
    "unsigned",
    "numeric",
    "numeric",
    "plpgsql STRICT",
    "BEGIN IF $1 BETWEEN 0 AND 18446744073709551615 THEN RETURN $1; END IF; "
    "RAISE numeric_value_out_of_range USING MESSAGE = 'unsigned value is out of range'; END",
)
SUBSTRING_INDEX = _immutable(
    "substring_index",
    "text, text, integer",
    "text",
    "sql STRICT",
    """SELECT CASE WHEN $2 = '' THEN ''
  WHEN $3 >= 0 THEN array_to_string((string_to_array($1, $2))[:$3], $2)
  ELSE reverse(array_to_string((string_to_array(reverse($1), reverse($2)))[:-$3], reverse($2)))
END""",
)
# Only a trigger for UPDATE OF a column can tell that a statement sets it. So each column has one,
# which notes that in a setting. The table's last trigger then stamps the other columns. Its
# further arguments are the units that their times are cut to, by the numbers of their triggers.
ON_UPDATE = Function(
    "sqlnorm_on_update",
    "",
    "RETURNS trigger LANGUAGE plpgsql AS "
    + quote_text("""DECLARE
  assigned text := coalesce(current_setting('sqlnorm.assigned', true), '');
  stamps jsonb;
  blanks jsonb;
BEGIN
  IF TG_ARGV[0] = 'assigned' THEN
    PERFORM set_config('sqlnorm.assigned', assigned || ' ' || TG_NAME, true);
    RETURN NEW;
  END IF;
  PERFORM set_config('sqlnorm.assigned', '', true);
  -- Generated columns have no new values yet.
  SELECT coalesce(jsonb_object_agg(attname, NULL::text), '{}') INTO blanks FROM pg_attribute
  WHERE attrelid = TG_RELID AND attgenerated <> '' AND NOT attisdropped;
  IF record_image_eq(jsonb_populate_record(OLD, blanks), jsonb_populate_record(NEW, blanks)) THEN
    RETURN NEW;
  END IF;
  SELECT coalesce(jsonb_object_agg(attname,
    date_trunc(TG_ARGV[split_part(tgname, '_', 4)::int], statement_timestamp())), '{}') INTO stamps
  FROM pg_trigger JOIN pg_attribute ON (attrelid, attnum) = (tgrelid, tgattr[0])
  WHERE tgrelid = TG_RELID AND starts_with(tgname, 'sqlnorm_on_update_')
    AND tgname <> ALL (string_to_array(assigned, ' '));
  RETURN jsonb_populate_record(NEW, stamps);
END"""),
)


@cache
def changed_by(change: Callable[[str], str]) -> dict[str, str]:
    """What a fold or a change of case makes of each character that it does not leave alone."""
    characters = (chr(code) for codes in _LETTER_RANGES for code in codes)
    return {each: changed for each in characters if (changed := change(each)) != each}


def _replacing(name: str, change: Callable[[str], str], for_ascii: str) -> Function:
    """A function that changes each character. `for_ascii` does the same to printable ASCII."""
    changes = changed_by(change)
    single = {old: new for old, new in changes.items() if len(new) == 1}
    removed = [old for old, new in changes.items() if not new]
    old, new = "".join([*single, *removed]), "".join(single.values())
    sql = f"translate($1, {quote_text(old)}, {quote_text(new)})"
    for old, new in changes.items():
        if len(new) > 1:
            sql = f"replace({sql}, {quote_text(old)}, {quote_text(new)})"
    if change(_EMOJI) != _EMOJI:
        above_bmp = quote_text(r"[\U00010000-\U0010ffff]")
        sql = f"regexp_replace({sql}, {above_bmp}, {quote_text(change(_EMOJI))}, 'g')"
    body = f"""SELECT CASE WHEN $1 COLLATE "C" ~ '[^ -~]' THEN {sql} ELSE {for_ascii} END"""
    return _immutable(name, "text", "text", "sql", body)


@cache
def _folding(name: str, fold: Callable[[str], str]) -> Function:
    for_ascii = 'upper($1 COLLATE "C")'
    if fold("i") == "i":
        letters = "abcdefghjklmnopqrstuvwxyz"
        for_ascii = f"translate($1, '{letters}', '{letters.upper()}')"
    return _replacing(name, fold, for_ascii)


def _lower(character: str) -> str:
    return character.lower()[0] if has_stable_case(character) else character


def _upper(character: str) -> str:
    upper = character.upper()
    return upper if has_stable_case(character) and len(upper) == 1 else character


@cache
def changing_case(name: str) -> Function:
    """The function for MySQL's "lower" or "upper"."""
    return _replacing(name, _lower if name == "lower" else _upper, f'{name}($1 COLLATE "C")')


class Functions:
    """Writes calls of our functions, and remembers which of them must be created."""

    def __init__(self, schema: str | None) -> None:
        """Without a schema, the functions are in the first one of the search path."""
        self._prefix = f"{quote_name(schema)}." if schema else ""
        self._called: set[Function] = set()

    def call(self, function: Function, *arguments: str) -> str:
        """A call of a function."""
        self._called.add(function)
        return f"{self._prefix}{function.name}({', '.join(arguments)})"

    def folded(self, text: str, collation: Collation) -> str:
        """SQL for text that is equal where the collation holds the values of `text` equal."""
        if collation.fold:
            text = self.call(_folding(collation.name, collation.fold), text)
        return f"rtrim({text})" if collation.ignores_trailing_spaces else text

    def create_for(self, statements: Iterable[str]) -> list[str]:
        """The statements that create the functions which these call, unless they exist."""
        sql = "\n".join(statements)
        needed = [each for each in sorted(self._called) if f"{each.name}(" in sql]
        return [self._create(function) for function in needed]

    def _create(self, function: Function) -> str:
        signature = f"{self._prefix}{function.name}({function.parameters})"
        return do_block(f"""BEGIN
  PERFORM pg_advisory_xact_lock_shared({_LOCK});
  IF to_regprocedure({quote_text(signature)}) IS NULL THEN
    CREATE FUNCTION {signature} {function.definition};
    COMMENT ON FUNCTION {signature} IS '{MARK}';
    GRANT EXECUTE ON FUNCTION {signature} TO PUBLIC;
  END IF;
EXCEPTION WHEN unique_violation OR duplicate_function THEN  -- Another load was quicker.
  PERFORM pg_advisory_xact_lock_shared({_LOCK});
END""")


def drop_unused_functions(schema: str) -> str:
    """A statement that drops those of our functions in a schema that nothing depends on."""
    return do_block(f"""DECLARE unused regprocedure; BEGIN
  FOR unused IN SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    WHERE nspname = {quote_text(schema)} AND starts_with(proname, 'sqlnorm_')
      AND obj_description(p.oid, 'pg_proc') = '{MARK}' AND pg_has_role(proowner, 'USAGE')
      AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (refclassid, refobjid) = ('pg_proc'::regclass, p.oid))
  LOOP
    EXIT WHEN NOT pg_try_advisory_xact_lock({_LOCK});
    BEGIN
      EXECUTE 'DROP FUNCTION ' || unused;
    EXCEPTION WHEN dependent_objects_still_exist THEN NULL;
    END;
  END LOOP;
END""")
