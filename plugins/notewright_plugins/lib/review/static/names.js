// The names of notes and keys. A spelling is a place on the line of fifths: F is -1, C is 0 and F♯ is 6.

const ACCIDENTALS = ["♭♭", "♭", "", "♯", "♯♯"];
const USUAL_SPELLINGS = [0, 7, 2, -3, 4, -1, 6, 1, -4, 3, -2, 5];

/** @type {(spelling: number) => number} */
export const alterOf = (spelling) => Math.floor((spelling + 1) / 7);

/** @type {(spelling: number) => string} */
export const letterOf = (spelling) => "FCGDAEB"[spelling + 1 - 7 * alterOf(spelling)];

/** @type {(spelling: number) => string} */
export const spellingName = (spelling) => letterOf(spelling) + ACCIDENTALS[alterOf(spelling) + 2];

/** @type {(pitch: number) => number} */
export const usualSpelling = (pitch) => USUAL_SPELLINGS[pitch % 12];

/**
 * All the names of a pitch, from the sharpest.
 * @param {number} pitch
 */
export function spellingsOf(pitch) {
  return [12, 0, -12].map((step) => usualSpelling(pitch) + step).filter((one) => Math.abs(alterOf(one)) <= 2);
}

/** @param {number} pitch */
export function pitchName(pitch, spelling = usualSpelling(pitch)) {
  return spellingName(spelling) + (Math.floor((pitch - alterOf(spelling)) / 12) - 1);
}

/** @type {(fifths: number, minor: boolean) => string} */
export const keyName = (fifths, minor) => `${spellingName(fifths + (minor ? 3 : 0))} ${minor ? "minor" : "major"}`;
