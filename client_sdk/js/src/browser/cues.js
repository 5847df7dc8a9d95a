// Tones and vibration, for a user who cannot see the screen. iOS has no vibration API.
/** @import { Cue } from "../../core.js" */
import { CUES } from "../core/recording.js";

const GAIN = 0.12; // The speaker is next to an ear.
const CLOSE_DELAY_MS = 1000; // Lets the last cue finish.

export class CuePlayer {
  #audio = new AudioContext();

  /** Must be called during a tap: an AudioContext starts suspended, and iOS suspends it again after an interruption. */
  unlock() {
    const { audioSession } = /** @type {{ audioSession?: { type: string } }} */ (navigator);
    if (audioSession) audioSession.type = "playback"; // Otherwise the iPhone's silent switch mutes the tones.
    this.#audio.resume().catch(() => {}); // A lift can be recorded without sound.
  }

  /** @param {Cue} cue */
  play(cue) {
    const { frequencies, noteMs, vibration } = CUES[cue];
    const noteSeconds = noteMs / 1000;
    navigator.vibrate?.(vibration);
    frequencies.forEach((frequency, index) => {
      const startTime = this.#audio.currentTime + index * noteSeconds;
      const oscillator = new OscillatorNode(this.#audio, { frequency });
      const envelope = new GainNode(this.#audio, { gain: 0 });
      envelope.gain.setValueAtTime(0, startTime);
      envelope.gain.linearRampToValueAtTime(GAIN, startTime + 0.01);
      envelope.gain.linearRampToValueAtTime(0, startTime + noteSeconds);
      oscillator.connect(envelope).connect(this.#audio.destination);
      oscillator.start(startTime);
      oscillator.stop(startTime + noteSeconds);
    });
  }

  close() {
    setTimeout(() => this.#audio.close().catch(() => {}), CLOSE_DELAY_MS);
  }
}
