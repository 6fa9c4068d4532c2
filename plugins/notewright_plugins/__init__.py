"""The built-in components. They register as any third party's do.

Each hook imports its own kind only when it is called, so that a command loads no more than it uses.
"""

from collections.abc import Callable, Mapping

from notewright import hookimpl

Factories = Mapping[str, Callable[..., object]]


@hookimpl
def notewright_datasets() -> Factories:
    from notewright_plugins.datasets.endless import Endless
    from notewright_plugins.datasets.folder import FolderDataset
    from notewright_plugins.datasets.rendered import Rendered
    from notewright_plugins.datasets.scores import Scores

    return {"endless": Endless, "rendered": Rendered, "folder": FolderDataset, "scores": Scores}


@hookimpl
def notewright_extractors() -> Factories:
    from notewright_plugins.extractors.context import NoteContext
    from notewright_plugins.extractors.dft import Dft

    return {"dft": Dft, "context": NoteContext}


@hookimpl
def notewright_labelers() -> Factories:
    from notewright_plugins.labelers.mnpm import Mnpm
    from notewright_plugins.labelers.notation import NotationLabels
    from notewright_plugins.labelers.piano import PianoLabels

    return {"mnpm": Mnpm, "piano": PianoLabels, "notation": NotationLabels}


@hookimpl
def notewright_augmenters() -> Factories:
    from notewright_plugins.augmenters.codec import Codec
    from notewright_plugins.augmenters.compressor import Compressor
    from notewright_plugins.augmenters.crop import Crop
    from notewright_plugins.augmenters.dihedral import Dihedral
    from notewright_plugins.augmenters.equaliser import Equaliser
    from notewright_plugins.augmenters.gain import Gain
    from notewright_plugins.augmenters.noise import Noise
    from notewright_plugins.augmenters.overdrive import Overdrive
    from notewright_plugins.augmenters.pitch_shift import PitchShift
    from notewright_plugins.augmenters.reverb import Reverb
    from notewright_plugins.augmenters.reverse import Reverse
    from notewright_plugins.augmenters.rotate import Rotate
    from notewright_plugins.augmenters.scale import Scale
    from notewright_plugins.augmenters.soloist import Soloist
    from notewright_plugins.augmenters.stretch import Stretch
    from notewright_plugins.augmenters.wow import Wow

    return {
        "noise": Noise,
        "gain": Gain,
        "equaliser": Equaliser,
        "reverb": Reverb,
        "compressor": Compressor,
        "soloist": Soloist,
        "overdrive": Overdrive,
        "wow": Wow,
        "codec": Codec,
        "crop": Crop,
        "dihedral": Dihedral,
        "pitch_shift": PitchShift,
        "reverse": Reverse,
        "rotate": Rotate,
        "scale": Scale,
        "stretch": Stretch,
    }


@hookimpl
def notewright_models() -> Factories:
    from notewright_plugins.models.hands import HandsNetwork
    from notewright_plugins.models.notation import NotationNetwork
    from notewright_plugins.models.paper import ModelA, ModelB, ModelC
    from notewright_plugins.models.piano import PianoNetwork

    return {
        "model_a": ModelA,
        "model_b": ModelB,
        "model_c": ModelC,
        "piano": PianoNetwork,
        "notation": NotationNetwork,
        "hands": HandsNetwork,
    }


@hookimpl
def notewright_decoders() -> Factories:
    from notewright_plugins.decoders.onsets import OnsetLed
    from notewright_plugins.decoders.threshold import Threshold

    return {"onsets": OnsetLed, "threshold": Threshold}


@hookimpl
def notewright_readers() -> Factories:
    from notewright_plugins.readers.csv import CsvReader
    from notewright_plugins.readers.json import JsonReader
    from notewright_plugins.readers.midi import MidiReader
    from notewright_plugins.readers.musicxml import MusicXmlReader

    return {"mid": MidiReader, "json": JsonReader, "musicxml": MusicXmlReader, "csv": CsvReader}


@hookimpl
def notewright_analysers() -> Factories:
    from notewright_plugins.analysers.beats import BeatTracker
    from notewright_plugins.analysers.hands import HandSplitter
    from notewright_plugins.analysers.key import KeyFinder
    from notewright_plugins.analysers.transpose import Transposer

    return {"beats": BeatTracker, "hands": HandSplitter, "key": KeyFinder, "transpose": Transposer}


@hookimpl
def notewright_writers() -> Factories:
    from notewright_plugins.writers.csv import CsvWriter
    from notewright_plugins.writers.html import HtmlWriter
    from notewright_plugins.writers.json import JsonWriter
    from notewright_plugins.writers.midi import MidiWriter
    from notewright_plugins.writers.musicxml import MusicXmlWriter
    from notewright_plugins.writers.pdf import PdfWriter
    from notewright_plugins.writers.png import PngWriter
    from notewright_plugins.writers.svg import SvgWriter

    return {
        "mid": MidiWriter,
        "csv": CsvWriter,
        "json": JsonWriter,
        "musicxml": MusicXmlWriter,
        "svg": SvgWriter,
        "pdf": PdfWriter,
        "html": HtmlWriter,
        "png": PngWriter,
    }


@hookimpl
def notewright_pretrained() -> Factories:
    from notewright_plugins.pretrained import piano, piano_fast

    return {"piano": piano, "piano-fast": piano_fast}


@hookimpl
def notewright_commands() -> Factories:
    from notewright_plugins.app.command import app

    return {"app": app}
