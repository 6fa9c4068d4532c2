"""Finds the installed components, and builds them from options."""

import inspect
import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import Distribution, entry_points
from typing import Any, get_args

import pluggy

from notewright import hookspecs
from notewright.components import Kind
from notewright.errors import NotewrightError, PluginError, UsageError, suggest
from notewright.registry.abilities import misspellings
from notewright.registry.signatures import Option, is_plain, options_of, tupled

KINDS: tuple[Kind, ...] = get_args(Kind)
_HOOKS = {kind: f"notewright_{kind}{'' if kind == 'pretrained' else 's'}" for kind in KINDS}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Provider:
    """A plugin: an installed package's entry point, or an object that was handed to the registry."""

    name: str
    distribution: Distribution | None = None

    @cached_property
    def package(self) -> str:
        return self.distribution.name if self.distribution else self.name

    @cached_property
    def version(self) -> str:
        return self.distribution.version if self.distribution else ""

    def __str__(self) -> str:
        return self.name if self.name == self.package else f"{self.package} ({self.name})"


@dataclass(frozen=True)
class Component:
    """A named factory. Its signature gives its options, and its docstring its help."""

    kind: Kind
    name: str
    factory: Callable[..., Any]
    provider: Provider
    _warned: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    @property
    def package(self) -> str:
        return self.provider.package

    @property
    def version(self) -> str:
        return self.provider.version

    @property
    def help(self) -> str:
        return inspect.getdoc(self.factory) or ""

    @property
    def summary(self) -> str:
        return self.help.partition("\n")[0]

    @cached_property
    def options(self) -> dict[str, Option]:
        try:
            return options_of(self.factory)
        except (NameError, TypeError, ValueError) as error:
            raise self.fault("has a signature that cannot be read", error) from error

    def create(self, options: Mapping[str, Any]) -> Any:
        """The component, from options as a user gave them. Raises `UsageError` for wrong ones."""
        if options or any(option.required for option in self.options.values()):
            from notewright.registry.validation import validate

            options, mistakes = validate(self.options, options)
            if mistakes:
                lines = (f"{'.'.join(map(str, (self.name, *keys)))}: {text}" for keys, text, _ in mistakes)
                raise UsageError("\n".join(lines))
        try:
            return self.call(options)
        except ValueError as error:
            raise UsageError(f"{self.name}: {error}") from error

    def build(self, options: Mapping[str, Any]) -> Any:
        """The component, from the plain values of a resolved recipe, in the types that training gave them.

        Paths need not exist. Only types that plain values cannot stand for cost the import of pydantic.
        """
        values = tupled(options)
        for name in options.keys() & self.options.keys():
            if not is_plain(self.options[name].annotation):
                from notewright.registry.validation import restore

                values[name] = restore(self.options[name], options[name])
        return self._make(values)

    def call(self, values: Mapping[str, Any]) -> Any:
        """The component, from checked values. Raises `ValueError` if they do not go together."""
        try:
            return self._make(values)
        except (ValueError, NotewrightError):
            raise
        except Exception as error:
            raise self.fault("cannot be built", error) from error

    def fault(self, what: str, error: Exception) -> PluginError:
        """The error to raise when the component's own code has failed."""
        return PluginError(
            f"The {self.kind} '{self.name}' of {self.package} {what}: {type(error).__name__}: {error}"
        )

    def warn_of_misspellings(self, built: object) -> None:
        """Once for each, in a built component or in its class."""
        # Reading the signature costs more, so it waits until a name is close to an ability.
        for text in misspellings(self.kind, built) and misspellings(self.kind, built, self.options):
            if text not in self._warned:
                self._warned.add(text)
                _log.warning("The %s '%s' of %s %s", self.kind, self.name, self.package, text)

    def _make(self, values: Mapping[str, Any]) -> Any:
        built = self.factory(**values)
        self.warn_of_misspellings(built)
        return built


class Registry:
    """The components of the installed packages, and of `plugins`: further modules or objects with hooks.

    A broken plugin is logged as a warning, listed in `problems` and left out.
    """

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        self.problems: list[str] = []
        self._plugins = tuple(plugins)
        self._providers: dict[str, Provider] = {}
        self._components: dict[Kind, dict[str, Component]] = {}
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)
        # pluggy's own loader stops at the first broken plugin, and skips a repeated entry-point name.
        for point in entry_points(group=hookspecs.PROJECT):
            self._register(Provider(point.name, point.dist), point.load)
        for plugin in self._plugins:
            name = getattr(plugin, "__name__", type(plugin).__name__)
            self._register(Provider(name), lambda plugin=plugin: plugin)  # type: ignore[misc]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process finds the installed packages for itself."""
        return type(self), (self._plugins,)

    def components(self, kind: Kind) -> dict[str, Component]:
        """All of one kind, by name. Raises `PluginError` if two share a name."""
        if kind not in KINDS:
            raise UsageError(f"There is no kind of component '{kind}'. {suggest(kind, KINDS)}")
        if kind not in self._components:
            self._components[kind] = self._discover(kind)
        return self._components[kind]

    def get(self, kind: Kind, name: str) -> Component:
        components = self.components(kind)
        if name not in components:
            raise UsageError(f"There is no {kind} '{name}'. {suggest(name.lower(), components)}")
        return components[name]

    def create(self, kind: Kind, name: str, /, **options: Any) -> Any:
        """Checks the options against the factory's signature, and builds the component."""
        return self.get(kind, name).create(options)

    def _register(self, provider: Provider, load: Callable[[], object]) -> None:
        key = str(len(self._providers))
        self._providers[key] = provider
        try:
            plugin = load()
            if self._manager.is_registered(plugin):
                return
            self._manager.register(plugin, key)
        except (Exception, SystemExit) as error:
            self._manager.unregister(name=key)
            self._report(provider, f"cannot be loaded: {type(error).__name__}: {error}. Repair or remove it.")
            return
        marked = {hook.name for hook in self._manager.get_hookcallers(plugin) or ()}
        for name in sorted(marked - set(_HOOKS.values())):
            self._report(provider, f"has the unknown hook '{name}'. {suggest(name, _HOOKS.values())}")
        for name in _HOOKS.values():
            if name not in marked and hasattr(plugin, name):
                self._report(provider, f"has no @hookimpl on '{name}'. Add it.")

    def _discover(self, kind: Kind) -> dict[str, Component]:
        found: dict[str, Component] = {}
        for hook in getattr(self._manager.hook, _HOOKS[kind]).get_hookimpls():
            provider = self._providers[hook.plugin_name]
            for name, factory in self._factories(kind, hook.function, provider).items():
                if name in found:
                    raise PluginError(
                        f"Both {found[name].package} and {provider.package} provide the {kind} '{name}'. "
                        "Rename one, or remove its package."
                    )
                found[name] = Component(kind, name, factory, provider)
                with suppress(PluginError):  # An unreadable signature is an error where it is used.
                    found[name].warn_of_misspellings(factory)
        return dict(sorted(found.items()))

    def _factories(self, kind: Kind, hook: Callable[[], Any], provider: Provider) -> Mapping[str, Any]:
        try:
            factories = hook()
            if not isinstance(factories, Mapping) or not all(
                isinstance(name, str) and callable(factory) for name, factory in factories.items()
            ):
                raise TypeError("it must return a dict from names to factories")
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            self._report(provider, f"failed in '{_HOOKS[kind]}': {cause}. Repair or remove it.")
            return {}
        return factories

    def _report(self, provider: Provider, problem: str) -> None:
        self.problems.append(f"The plugin {provider} {problem}")
        _log.warning("%s", self.problems[-1])
        _log.debug("The plugin's traceback:", exc_info=True)
