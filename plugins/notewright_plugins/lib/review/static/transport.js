// The commands that need no server: playing, practising and finding one's way.

import { find } from "./dom.js";
import { bisect, clamp } from "./numbers.js";
import { EARLY_SECONDS } from "./piece.js";

/** @import { Command } from "./commands.js" */
/** @import { Mix } from "./mixer.js" */
/** @import { Viewer } from "./viewer.js" */

const ZOOM_STEP = 1.6;
const UNCOUNTED_STEP_SECONDS = 2;
const SPEEDS = [0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5];

/** @param {Viewer} viewer */
export function addTransport(viewer) {
  viewer.commands.add("Play", { ...playing(viewer), ...listening(viewer) });
  viewer.commands.add("Move about", moving(viewer));
}

/** @type {(viewer: Viewer) => Record<string, Command>} */
function playing(viewer) {
  const { player } = viewer;
  const counted = () => viewer.piece.bars.length;
  /** @param {number} step */
  const changeSpeed = (step) =>
    player.change({ speed: SPEEDS[clamp(SPEEDS.indexOf(player.speed) + step, 0, SPEEDS.length - 1)] });
  /** @param {number} step */
  const resizeLoop = (step) => {
    const [start, end] = player.loop ?? [0, 0];
    const last = viewer.piece.bars[viewer.piece.barIndex(end - 2 * EARLY_SECONDS) + step];
    if (last) viewer.loopBars(start, Math.max(last.start, start));
  };
  return {
    play: {
      label: "Play or pause",
      keys: ["Space"],
      pressed: () => player.playing,
      run() {
        if (player.playing) player.pause();
        else player.play();
        viewer.view.reveal(player.position);
      },
    },
    replay: {
      label: "Play this bar again",
      keys: ["r"],
      enabled: counted,
      run() {
        // Just after a bar line, the listener means the bar that has ended.
        const bar = viewer.piece.barAt(viewer.here - (player.playing ? 0.4 : 0));
        viewer.seek((bar?.start ?? 0) - EARLY_SECONDS / 2, [...viewer.selection]);
        player.play();
      },
    },
    loop: {
      label: "Loop this bar, or the selection's",
      keys: ["l"],
      enabled: counted,
      pressed: () => player.loop !== null,
      run() {
        const { selected, here } = viewer;
        if (player.loop) player.change({ loop: null });
        else viewer.loopBars(selected[0]?.onset ?? here, selected.at(-1)?.onset ?? here);
        viewer.refresh("roll");
      },
    },
    longerLoop: { label: "Loop a bar more", keys: ["}"], enabled: () => player.loop, run: () => resizeLoop(1) },
    shorterLoop: { label: "Loop a bar less", keys: ["{"], enabled: () => player.loop, run: () => resizeLoop(-1) },
    slower: { label: "Slower", keys: ["<"], run: () => changeSpeed(-1) },
    faster: { label: "Faster", keys: [">"], run: () => changeSpeed(1) },
    metronome: {
      label: "Metronome",
      keys: ["m"],
      enabled: counted,
      pressed: () => player.mix.metronome,
      run: () => player.setMix({ metronome: !player.mix.metronome }),
    },
  };
}

/** @type {(viewer: Viewer) => Record<string, Command>} */
function listening(viewer) {
  const { player } = viewer;
  const recorded = () => viewer.piece.data.media?.segments.length;
  /** @type {(label: string, sound: Mix["sound"]) => Command} */
  const listen = (label, sound) => ({
    label,
    enabled: () => sound === "transcription" || recorded(),
    pressed: () => player.mix.sound === sound,
    run: () => player.setMix(sound === "recording" ? { sound, hands: "both" } : { sound }),
  });
  /** @type {(label: string, key: string, hands: Mix["hands"]) => Command} */
  const alone = (label, key, hands) => ({
    label,
    keys: [key],
    pressed: () => player.mix.hands === hands,
    // A recording has both hands.
    run: () => player.setMix(player.mix.hands === hands ? { hands: "both" } : { hands, sound: "transcription" }),
  });
  return {
    recording: listen("Hear the recording", "recording"),
    transcription: listen("Hear the transcription", "transcription"),
    both: listen("Hear the recording on the left and the transcription on the right", "both"),
    switchSound: {
      label: "Recording or transcription",
      keys: ["s"],
      enabled: recorded,
      run: () =>
        player.setMix({ sound: player.mix.sound === "recording" ? "transcription" : "recording", hands: "both" }),
    },
    leftAlone: alone("Left hand alone", "1", "left"),
    rightAlone: alone("Right hand alone", "2", "right"),
  };
}

/** @type {(viewer: Viewer) => Record<string, Command>} */
function moving(viewer) {
  const { player, view, roll } = viewer;
  /** @type {(label: string, key: string, times: () => number[], step: number) => Command} */
  const skip = (label, key, times, step) => ({
    label,
    keys: [key],
    repeats: true,
    run() {
      // In playback, going back must clear the beat that has just passed.
      const from = player.position + (step > 0 ? EARLY_SECONDS : player.playing ? -0.4 : -EARLY_SECONDS);
      const next = times()[bisect(times(), from) - (step > 0 ? 0 : 1)];
      viewer.seek(next ?? player.position + step * UNCOUNTED_STEP_SECONDS);
    },
  });
  /** @type {(label: string, keys: string[], factor: number) => Command} */
  const zoom = (label, keys, factor) => ({
    label,
    keys,
    repeats: true,
    run: () => view.zoom(factor, view.shows(viewer.here) ? viewer.here : view.start + view.span / 2),
  });
  /** @type {(label: string, key: string, factor: number) => Command} */
  const zoomKeys = (label, key, factor) => ({
    label,
    keys: [key],
    repeats: true,
    run: () => view.zoomPitches(factor, viewer.selected[0]?.pitch ?? view.low + view.rows / 2),
  });
  /** @type {(label: string, key: string, step: number) => Command} */
  const visit = (label, key, step) => ({
    label,
    keys: [key],
    enabled: () => viewer.piece.doubtful.length,
    run: () => viewer.visitDoubtful(step),
  });
  return {
    previousBeat: skip("Back a beat", "ArrowLeft", () => viewer.piece.beats, -1),
    nextBeat: skip("Forward a beat", "ArrowRight", () => viewer.piece.beats, 1),
    previousBar: skip("Back a bar", "[", () => viewer.piece.barStarts, -1),
    nextBar: skip("Forward a bar", "]", () => viewer.piece.barStarts, 1),
    rewind: { label: "To the start", keys: ["Home"], run: () => viewer.seek(0) },
    nextDoubtful: visit("Next doubtful note", "d", 1),
    previousDoubtful: visit("Previous doubtful note", "Shift+d", -1),
    zoomIn: zoom("Zoom in", ["+", "="], ZOOM_STEP),
    zoomOut: zoom("Zoom out", ["-"], 1 / ZOOM_STEP),
    tallerKeys: zoomKeys("Taller keys", "z", ZOOM_STEP),
    shorterKeys: zoomKeys("Shorter keys", "Shift+z", 1 / ZOOM_STEP),
    zoomAll: {
      label: "Show the whole piece",
      keys: ["0"],
      run() {
        view.show(0, Infinity);
        viewer.fitPitches();
      },
    },
    spectrogram: {
      label: "Show the spectrogram alone",
      keys: ["g"],
      enabled: () => viewer.piece.data.media,
      pressed: () => !roll.showNotes,
      run() {
        roll.showNotes = !roll.showNotes;
        viewer.refresh("roll", "controls");
      },
    },
    help: { label: "Shortcuts", keys: ["?"], run: () => find("#help", HTMLDialogElement).showModal() },
  };
}
