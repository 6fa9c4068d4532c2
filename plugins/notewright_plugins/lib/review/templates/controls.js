// Ties the roll and the player to the buttons, the pointer and the keyboard.

const ZOOM_STEP = 1.6;
const ARROW_SECONDS = 2;
const LEAD_IN_SECONDS = 1;
const DRAG_PIXELS = 4;

const element = (id) => document.getElementById(id);
const piece = { beats: [], downbeats: [], ...JSON.parse(element("piece").textContent) };
const notes = new Notes(piece);
const roll = new Roll(element("roll"), piece, notes, () => refresh(true));
const player = new Player(piece, notes, () => refresh());
const inView = (time) => time >= roll.start && time <= roll.end;
let rollIsStale = false;
let frameRequested = false;
let following = true;

function refresh(redraw = false) {
  rollIsStale ||= redraw;
  if (!frameRequested) requestAnimationFrame(showFrame);
  frameRequested = true;
}

function showFrame() {
  const time = player.position;
  // The page turns when the playhead runs off it, but not when the reader has scrolled away.
  if (player.playing && following && !rollIsStale && !inView(time)) roll.moveTo(time - 0.02 * roll.span);
  following = inView(time);
  if (rollIsStale) roll.draw();
  rollIsStale = frameRequested = false;

  const percent = (seconds) => `${(100 * seconds) / piece.duration}%`;
  Object.assign(element("window").style, { left: percent(roll.start), width: percent(roll.span) });
  element("playhead").style.transform = `translateX(${following ? roll.x(time) : -10}px)`;
  for (const [id, text] of [["clock", clock(time, 1)], ["play", player.playing ? "Pause" : "Play"]]) {
    if (element(id).textContent !== text) element(id).textContent = text;
  }
  if (player.playing) refresh();
}

function reveal(time) {
  if (!inView(time)) roll.moveTo(time - roll.span / 3);
}

function goTo(time) {
  player.seek(time);
  reveal(player.position);
}

function togglePlay() {
  if (player.playing) player.pause();
  else player.play();
  reveal(player.position);
}

function zoom(factor) {
  roll.zoom(factor, inView(player.position) ? player.position : roll.start + roll.span / 2);
}

function describe(note) {
  element("status").textContent = !note
    ? ""
    : `${pitchName(note.pitch)} at ${clock(note.onset, 2)} · velocity ${note.velocity}` +
      ` · confidence ${Math.round(100 * note.confidence)}%`;
}

/** Goes to just before the next doubtful note or, with a `step` of -1, the one before. */
function visitDoubtful(step) {
  const { doubtful } = notes;
  let index = doubtful.indexOf(roll.highlighted);
  if (index < 0) index = bisect(doubtful.map((note) => note.onset), player.position) - (step > 0 ? 1 : 0);
  const note = doubtful.at((index + step) % doubtful.length);
  if (!note) return;
  player.seek(note.onset - Math.min(LEAD_IN_SECONDS, roll.span / 4));
  roll.highlighted = note;
  roll.moveTo(inView(note.onset) && inView(player.position) ? roll.start : note.onset - roll.span / 3);
  describe(note);
}

function switchSound() {
  const other = player.sound === "recording" ? "transcription" : "recording";
  document.querySelector(`[value=${other}]`)?.click();
}

const buttons = {
  play: togglePlay,
  "zoom-in": () => zoom(ZOOM_STEP),
  "zoom-out": () => zoom(1 / ZOOM_STEP),
  "zoom-all": () => zoom(0),
  "next-doubtful": () => visitDoubtful(1),
  "show-notes": (event) => {
    roll.showNotes = event.target.checked;
    refresh(true);
  },
};
for (const [id, action] of Object.entries(buttons)) element(id)?.addEventListener("click", action);
element("sound")?.addEventListener("change", (event) => player.listenTo(event.target.value));
if (piece.segments.length) player.listenTo("recording");

const keys = {
  " ": togglePlay,
  s: switchSound,
  d: (event) => visitDoubtful(event.shiftKey ? -1 : 1),
  "+": buttons["zoom-in"],
  "=": buttons["zoom-in"],
  "-": buttons["zoom-out"],
  0: buttons["zoom-all"],
  arrowleft: () => goTo(player.position - ARROW_SECONDS),
  arrowright: () => goTo(player.position + ARROW_SECONDS),
  home: () => goTo(0),
};
// A control takes the space bar and the arrows only if Tab led to it, not because it was once clicked.
let tabbed = false;
addEventListener("pointerdown", () => (tabbed = false));
addEventListener("keydown", (event) => {
  tabbed ||= event.key === "Tab";
  const action = keys[event.key.toLowerCase()];
  const forControl = tabbed && event.target.matches("button, input") && /^( |Arrow)/.test(event.key);
  if (!action || forControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
});

let drag = null;
roll.canvas.onpointerdown = (event) => {
  if (event.button !== 0) return;
  drag = { x: event.offsetX, start: roll.start, moved: false };
  roll.canvas.setPointerCapture(event.pointerId);
};
roll.canvas.onpointermove = (event) => {
  if (!drag) return describe(roll.noteAt(event.offsetX, event.offsetY));
  drag.moved ||= Math.abs(event.offsetX - drag.x) > DRAG_PIXELS;
  if (drag.moved) roll.moveTo(drag.start - ((event.offsetX - drag.x) / roll.width) * roll.span);
};
roll.canvas.onpointerup = (event) => {
  if (!drag || drag.moved) return;
  roll.highlighted = null;
  player.seek(roll.timeAt(event.offsetX));
  refresh(true);
};
roll.canvas.onlostpointercapture = () => (drag = null);
roll.canvas.onwheel = (event) => {
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) roll.zoom(1.01 ** -clamp(event.deltaY, -30, 30), roll.timeAt(event.offsetX));
  else roll.moveTo(roll.start + ((event.deltaX + event.deltaY) / roll.width) * roll.span);
};

const overview = element("overview");
overview.onpointerdown = overview.onpointermove = (event) => {
  if (event.buttons !== 1) return;
  const time = (event.offsetX / overview.clientWidth) * piece.duration;
  overview.setPointerCapture(event.pointerId);
  roll.highlighted = null;
  roll.moveTo(time - roll.span / 2);
  player.seek(time);
};

new ResizeObserver(() => {
  roll.measure();
  drawOverview(overview, piece, notes);
  refresh(true);
}).observe(roll.canvas);
