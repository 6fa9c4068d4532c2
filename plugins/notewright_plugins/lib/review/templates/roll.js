// The piano roll. It draws only what is in view, and only when the view changes.

const KEYBOARD_WIDTH = 44;
const RULER_HEIGHT = 22;
const PEDAL_HEIGHT = 20;
const SHORTEST_SPAN = 1;
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
const isBlackKey = (pitch) => [1, 3, 6, 8, 10].includes(pitch % 12);

/** Clears a canvas and returns a context that draws on it in CSS pixels, sharply on any screen. */
function freshContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

class Roll {
  start = 0;
  showNotes = true;
  highlighted = null;

  /** `onChange` is called when the roll needs drawing again. */
  constructor(canvas, piece, notes, onChange) {
    Object.assign(this, { canvas, piece, notes, onChange, colours: piece.colours });
    this.span = Math.min(piece.duration, 15);
    this.tiles = piece.tiles.map((tile) => {
      return { ...tile, image: Object.assign(new Image(), { onload: onChange, src: tile.url }) };
    });
    this.measure();
  }

  measure() {
    this.width = this.canvas.clientWidth - KEYBOARD_WIDTH;
    this.height = this.canvas.clientHeight - 2 * RULER_HEIGHT - PEDAL_HEIGHT;
    this.row = this.height / (this.piece.high - this.piece.low + 1);
  }

  get end() {
    return this.start + this.span;
  }

  x(time) {
    return KEYBOARD_WIDTH + ((time - this.start) / this.span) * this.width;
  }

  /** The top of a pitch's row. */
  y(pitch) {
    return RULER_HEIGHT + (this.piece.high - pitch) * this.row;
  }

  timeAt(x) {
    return this.start + (Math.max(x - KEYBOARD_WIDTH, 0) / this.width) * this.span;
  }

  noteAt(x, y) {
    const pitch = this.piece.high - Math.floor((y - RULER_HEIGHT) / this.row);
    return this.notes.sounding(this.timeAt(x - 3), this.timeAt(x + 3)).findLast((note) => note.pitch === pitch);
  }

  moveTo(start) {
    this.start = clamp(start, 0, this.piece.duration - this.span);
    this.onChange();
  }

  /** The time `around` stays where it is on the screen. */
  zoom(factor, around) {
    const share = (around - this.start) / this.span;
    this.span = clamp(this.span / factor, SHORTEST_SPAN, this.piece.duration);
    this.moveTo(around - share * this.span);
  }

  draw() {
    this.context = freshContext(this.canvas);
    this.fill(this.colours.roll, 1, KEYBOARD_WIDTH, RULER_HEIGHT, this.width, this.height);
    this.drawSpectrogram();
    this.drawBars();
    if (this.showNotes) this.drawNotes();
    this.drawPedal();
    this.drawTimes();
    this.drawKeyboard();
  }

  fill(colour, alpha, ...box) {
    // Parsing a colour costs more than filling a note.
    if (colour !== this.context.colour) this.context.fillStyle = this.context.colour = colour;
    this.context.globalAlpha = alpha;
    this.context.fillRect(...box);
  }

  write(text, x, y, colour = this.colours.muted) {
    Object.assign(this.context, { colour, fillStyle: colour, globalAlpha: 1 }).fillText(text, x, y);
  }

  drawSpectrogram() {
    const { high, low } = this.piece;
    for (const { image, start, end } of this.tiles) {
      if (end < this.start || start > this.end || !image.naturalWidth) continue;
      const [left, right] = [Math.round(this.x(start)), Math.round(this.x(end))];
      this.context.drawImage(image, left, this.y(high), right - left, this.y(low - 1) - this.y(high));
    }
  }

  /** Calls `draw(x, index)` for the times in view; for every nth, if they would be closer than `gap` pixels. */
  eachInView(times, gap, draw) {
    const usual = (times.at(-1) - times[0]) / (times.length - 1) || Infinity;
    const step = 2 ** Math.max(0, Math.ceil(Math.log2((gap * this.span) / this.width / usual)));
    const first = Math.ceil(bisect(times, this.start) / step) * step;
    for (let i = first; times[i] <= this.end; i += step) draw(Math.round(this.x(times[i])), i, step);
  }

  drawBars() {
    const { text } = this.colours;
    this.eachInView(this.piece.beats, 16, (x, _, step) => {
      if (step === 1) this.fill(text, 0.08, x, RULER_HEIGHT, 1, this.height);
    });
    this.eachInView(this.piece.downbeats, 44, (x, bar) => {
      this.fill(text, 0.3, x, 4, 1, this.height + RULER_HEIGHT - 4);
      this.write(bar + 1, x + 5, RULER_HEIGHT / 2);
    });
  }

  /** A bar while the key is down, stronger the louder; then a thin tail while the pedal holds the note. */
  drawNotes() {
    const shown = this.notes.sounding(this.start, this.end);
    const thickness = Math.max(this.row * 0.72, 1.5);
    const box = (note, margin = 0) => {
      const [left, top] = [this.x(note.onset), this.y(note.pitch) + (this.row - thickness) / 2];
      const length = Math.max(this.x(note.release) - left - 1, 1.5);
      return [left - margin, top - margin, length + 2 * margin, thickness + 2 * margin];
    };
    for (const hand of ["left", "right"]) {
      for (const note of shown.filter((one) => one.left === (hand === "left") && !one.doubtful)) {
        const tail = this.x(note.end) - this.x(note.release);
        const middle = this.y(note.pitch) + this.row / 2;
        if (tail > 3) this.fill(this.colours[hand], 0.5, this.x(note.release) - 1, middle - 0.5, tail, 1);
        this.fill(this.colours[hand], Math.min(1, 0.45 + note.velocity / 160), ...box(note));
      }
    }
    const ring = (note, colour, margin) => {
      Object.assign(this.context, { strokeStyle: colour, globalAlpha: 1 }).strokeRect(...box(note, margin));
    };
    for (const note of shown.filter((one) => one.doubtful)) {
      this.fill(this.colours.doubtful, 1, ...box(note));
      if (this.span < 120) ring(note, this.colours.doubtful, 2.5);
    }
    if (this.highlighted) ring(this.highlighted, this.colours.text, 5);
  }

  drawPedal() {
    for (const { down, up } of this.piece.pedal) {
      if (up < this.start || down >= this.end) continue;
      const box = [this.x(down), RULER_HEIGHT + this.height + 6, this.x(up) - this.x(down), 8];
      this.fill(this.colours.pedal, 0.9, ...box);
    }
  }

  drawTimes() {
    const step = TICK_SECONDS.find((seconds) => (seconds / this.span) * this.width > 80) ?? this.span / 4;
    const top = RULER_HEIGHT + this.height + PEDAL_HEIGHT;
    for (let tick = Math.ceil(this.start / step); tick * step < this.end; tick++) {
      const x = Math.round(this.x(tick * step));
      this.fill(this.colours.muted, 0.6, x, top + 2, 1, 14);
      this.write(clock(tick * step, step < 1 ? 1 : 0), x + 5, top + 10);
    }
  }

  drawKeyboard() {
    const { page, text } = this.colours;
    this.context.clearRect(0, 0, KEYBOARD_WIDTH, this.canvas.clientHeight);
    this.fill(text, 0.85, 0, RULER_HEIGHT, KEYBOARD_WIDTH - 3, this.height);
    for (let pitch = Math.max(this.piece.low, 0); pitch <= this.piece.high; pitch++) {
      const [top, bottom] = [this.y(pitch), this.y(pitch - 1)];
      if (isBlackKey(pitch)) this.fill(page, 1, 0, top, KEYBOARD_WIDTH / 2, this.row);
      if (pitch % 12 === 0 || pitch % 12 === 5) this.fill(page, 0.35, 0, bottom, KEYBOARD_WIDTH, 1);
      if (pitch % 12 === 0) {
        this.fill(text, 0.1, KEYBOARD_WIDTH, bottom, this.width, 1);
        this.write(pitchName(pitch), KEYBOARD_WIDTH / 2 + 1, Math.max(bottom - 6, RULER_HEIGHT + 6), page);
      }
    }
    if (this.piece.downbeats.length) this.write("Bar", 0, RULER_HEIGHT / 2);
    this.write("Pedal", 0, RULER_HEIGHT + this.height + PEDAL_HEIGHT / 2);
  }
}

/** The whole piece in miniature, with the doubtful notes on top. */
function drawOverview(canvas, piece, notes) {
  const context = freshContext(canvas);
  const across = canvas.clientWidth / piece.duration;
  const down = canvas.clientHeight / (piece.high - piece.low + 1);
  for (const note of [...notes.all, ...notes.doubtful]) {
    const size = note.doubtful ? 2 : 1;
    context.fillStyle = piece.colours[note.doubtful ? "doubtful" : note.left ? "left" : "right"];
    context.globalAlpha = note.doubtful ? 1 : 0.6;
    const length = Math.max((note.release - note.onset) * across, size);
    context.fillRect(note.onset * across, (piece.high - note.pitch) * down, length, size);
  }
}
