"""The public functions can be found and understood, and match the command line."""

import inspect
import pydoc
import subprocess
import sys

import pytest

import sqlnorm
from sqlnorm.cli.group import sqlnorm_command
from sqlnorm.commands.source_options import SourceOptions

COMMANDS = sorted(sqlnorm_command.commands)
FUNCTIONS = [*COMMANDS, "read"]
ONLY_FOR_PRINTING = {"as_json", "quiet"}
# docs/python.md lists these.
RENAMED = {
    ("fetch", "--format"): "formats",
    ("fetch", "--list"): "list_only",
    ("publish", "--from"): "source",
    ("publish", "--wiki"): "wikis",
    ("publish", "--table"): "tables",
    ("publish", "--to"): "formats",
}


def parameters_of(name):
    return inspect.signature(getattr(sqlnorm, name)).parameters


def test_dir_lists_the_functions():
    assert set(FUNCTIONS) <= set(dir(sqlnorm))


def test_a_bare_import_has_the_errors_and_progress_but_not_arrow():
    code = """
import sys, sqlnorm
assert issubclass(sqlnorm.DownloadError, sqlnorm.SqlnormError)
assert not sqlnorm.progress.Progress().is_shown
assert "convert" in dir(sqlnorm)
assert "pyarrow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_mistyped_keyword_names_the_function(name):
    with pytest.raises(TypeError, match=rf"^{name}\(\) got an unexpected keyword argument 'memry'"):
        getattr(sqlnorm, name)(memry="1G")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_shows_every_keyword_with_its_type(name):
    function = getattr(sqlnorm, name)
    shown = pydoc.plaintext.document(function)
    assert function.__doc__.splitlines()[0] in shown
    for parameter in parameters_of(name).values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty
        assert f"{parameter.name}: " in shown


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_has_its_keyword_and_the_same_default(name):
    command = sqlnorm_command.commands[name]
    parameters = parameters_of(name)
    required = []
    for param in command.params:
        if param.required:
            required += ["x"] if param.param_type_name == "argument" else [param.opts[0], "x"]
    defaults = command.make_context(name, required, **sqlnorm_command.context_settings).params
    for option in command.params:
        if option.param_type_name != "option" or option.name in ONLY_FOR_PRINTING:
            continue
        flag = option.opts[-1]
        usual_keyword = flag.removeprefix("--").removeprefix("no-").replace("-", "_")
        assert option.name == RENAMED.get((name, flag), usual_keyword)
        default = inspect.Parameter.empty if option.required else defaults[option.name]
        assert parameters[option.name].default == default, flag


@pytest.mark.parametrize("name", ["apply", "check", "convert", "diff", "load", "query", "verify"])
def test_the_source_options_have_the_defaults_of_the_keywords(name):
    defaults = {each.name: each.default for each in parameters_of(name).values()}
    assert SourceOptions.among(defaults) == SourceOptions()
