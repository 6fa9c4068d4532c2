// Recording from the microphone.

import { element, find, setText } from "../../lib/review/static/dom.js";
import { setAudioSession } from "../../lib/review/static/mixer.js";
import { clock } from "../../lib/review/static/numbers.js";

// What suits speech takes the soft notes and the dynamics out of a piano.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const SUFFIXES = { "audio/mp4": ".m4a", "audio/ogg": ".ogg" };

/**
 * Shows the dialog until the user is done. Gives null if they discard the take.
 * @returns {Promise<File | null>}
 */
export async function record() {
  setAudioSession("play-and-record");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch((error) => {
    const denied = error.name === "NotAllowedError";
    throw new Error(
      denied
        ? "The browser does not allow the microphone. Allow it for this page."
        : "No microphone can be used. Check that one is connected.",
    );
  });
  const dialog = find("#recorder", HTMLDialogElement);
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 192_000 });
  /** @type {Promise<Blob>} */
  const take = new Promise((resolve) => recorder.addEventListener("dataavailable", ({ data }) => resolve(data)));
  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
  recorder.addEventListener("stop", () => dialog.close(), { signal });
  recorder.start();
  // Escape ends the take too, and does not lose it.
  dialog.returnValue = "";
  dialog.showModal();
  showLevel(stream, signal, () => dialog.close());
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  listening.abort();
  recorder.stop();
  const blob = await take;
  for (const track of stream.getTracks()) track.stop();
  if (dialog.returnValue === "discard") return null;
  const suffix = Object.entries(SUFFIXES).find(([type]) => blob.type.startsWith(type))?.[1] ?? ".webm";
  const when = new Date().toLocaleString("sv").slice(0, 16).replace(":", ".");
  return new File([blob], `Recording ${when}${suffix}`);
}

/**
 * Until the `signal`. `onLimit` is called just before the take gets too long to transcribe.
 * @type {(stream: MediaStream, signal: AbortSignal, onLimit: () => void) => void}
 */
function showLevel(stream, signal, onLimit) {
  const context = new AudioContext();
  const analyser = new AnalyserNode(context);
  const [samples, began] = [new Float32Array(analyser.fftSize), performance.now()];
  context.createMediaStreamSource(stream).connect(analyser);
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    const seconds = (performance.now() - began) / 1000;
    find("#level", HTMLMeterElement).value = 20 * Math.log10(Math.max(...samples.map(Math.abs), 1e-5));
    setText("recorded", clock(seconds));
    if (seconds > 60 * Number(element("drop").dataset.minutes) - 10) onLimit();
  }, 60);
  signal.onabort = () => {
    clearInterval(timer);
    context.close();
  };
}
