"""The recipe and the environment file, against conda-forge as it is today."""

import shutil

import pytest
import yaml
from support.packages import VERSION, assert_serves_python, output
from support.paths import REPOSITORY

needs_micromamba = pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")


def create(prefix, *what):
    output("micromamba", "create", "--yes", "--prefix", prefix, *what)
    return prefix


def test_the_recipe_and_the_environment_agree():
    recipe = yaml.safe_load((REPOSITORY / "packaging/conda/recipe.yaml").read_text())
    environment = yaml.safe_load((REPOSITORY / "environment.yml").read_text())
    assert recipe["package"]["version"] == VERSION
    needs = recipe["requirements"]["build"] + recipe["requirements"]["host"]
    assert {name for name in needs if "${{" not in name} <= set(environment["dependencies"])


@needs_micromamba
def test_the_recipe_builds_a_package_that_validates(tmp_path):
    tools = create(tmp_path / "tools", "-c", "conda-forge", "rattler-build")
    recipe, channel = REPOSITORY / "packaging/conda", tmp_path / "channel"
    build = [tools / "bin/rattler-build", "build", "-c", "conda-forge"]
    output(*build, "--recipe", recipe, "--output-dir", channel)
    prefix = create(tmp_path / "prefix", "-c", channel, "-c", "conda-forge", "warpt")
    assert_serves_python(prefix)


@needs_micromamba
def test_the_environment_is_enough_for_pip(tmp_path):
    prefix = create(tmp_path / "prefix", "--file", REPOSITORY / "environment.yml")
    output("micromamba", "run", "--prefix", prefix, "pip", "install", REPOSITORY)
    assert_serves_python(prefix)
