// The tones and haptics that mark a lift's start and end, when the user cannot see the screen.
import { type Cue, CUES } from "earkey-client/core";
import { type AudioPlayer, createAudioPlayer } from "expo-audio";
import { impactAsync, ImpactFeedbackStyle, notificationAsync, NotificationFeedbackType } from "expo-haptics";

import { concatenateBytes, encodeBase64 } from "./platform";

const SAMPLE_RATE_HZ = 8000;
// React Native's Vibration lasts 400 ms on iOS, which would be recorded as part of the gesture.
const HAPTICS: Record<Cue, () => Promise<void>> = {
  start: () => impactAsync(ImpactFeedbackStyle.Medium),
  end: () => notificationAsync(NotificationFeedbackType.Success),
  failed: () => notificationAsync(NotificationFeedbackType.Error),
};

export class CuePlayer {
  #players = new Map<string, AudioPlayer>(
    Object.entries(CUES).map(([cue, { frequencies, noteMs }]) => {
      const uri = `data:audio/wav;base64,${encodeBase64(synthesizeWav(frequencies, noteMs))}`;
      return [cue, createAudioPlayer({ uri })];
    }),
  );

  /** Failures are ignored: a lift can be recorded without sound or haptics. */
  play(cue: Cue): void {
    const player = this.#players.get(cue);
    if (player) void Promise.allSettled([HAPTICS[cue](), player.seekTo(0).then(() => player.play())]);
  }

  close(): void {
    for (const player of this.#players.values()) player.release();
    this.#players.clear();
  }
}

/** Returns a 16-bit mono WAV file of sine notes, each under a half-sine envelope so that it does not click. */
function synthesizeWav(frequencies: number[], noteMs: number): Uint8Array {
  const noteLength = Math.round((SAMPLE_RATE_HZ * noteMs) / 1000);
  const samples = Int16Array.from({ length: frequencies.length * noteLength }, (_, index) => {
    const phase = (2 * Math.PI * frequencies[Math.floor(index / noteLength)]! * index) / SAMPLE_RATE_HZ;
    return 20_000 * Math.sin((Math.PI * (index % noteLength)) / noteLength) * Math.sin(phase);
  });
  const encodeTag = (tag: string) => new TextEncoder().encode(tag);
  const chunks = [
    encodeTag("RIFF"),
    Uint32Array.of(36 + samples.byteLength),
    encodeTag("WAVEfmt "),
    Uint32Array.of(16), // The length of the format chunk.
    Uint16Array.of(1, 1), // PCM, one channel.
    Uint32Array.of(SAMPLE_RATE_HZ, 2 * SAMPLE_RATE_HZ), // Samples and bytes a second.
    Uint16Array.of(2, 16), // Bytes and bits a sample.
    encodeTag("data"),
    Uint32Array.of(samples.byteLength),
    samples,
  ];
  return concatenateBytes(chunks.map((chunk) => new Uint8Array(chunk.buffer)));
}
