// Grayscale pixel buffers. The service matches in grayscale, so a frame's luma plane is all that is needed.
import { Images } from "react-native-nitro-image";

import { type Bytes, concatenateBytes } from "./platform";

export interface GrayImage {
  data: Uint8Array;
  width: number;
  height: number;
}

/** Scales so that the short side is `shortSide`. Each output pixel is the mean of four source pixels in its area. */
export function resizeImage(source: GrayImage, shortSide: number, bytesPerRow: number): GrayImage {
  "worklet";
  const step = Math.min(source.width, source.height) / shortSide;
  const width = Math.floor(source.width / step);
  const height = Math.floor(source.height / step);
  const pixels = source.data;
  const data = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    const upperRow = (((y + 0.25) * step) | 0) * bytesPerRow;
    const lowerRow = (((y + 0.75) * step) | 0) * bytesPerRow;
    if (step === 1) {
      data.set(pixels.subarray(upperRow, upperRow + width), y * width);
      continue;
    }
    for (let x = 0; x < width; x++) {
      const left = ((x + 0.25) * step) | 0;
      const right = ((x + 0.75) * step) | 0;
      const sum =
        pixels[upperRow + left]! + pixels[upperRow + right]! + pixels[lowerRow + left]! + pixels[lowerRow + right]!;
      data[y * width + x] = (sum + 2) >> 2;
    }
  }
  return { data, width, height };
}

/** Encodes images of equal width as one JPEG, stacked vertically. `quality` is from 0 to 1. */
export async function encodeJpeg(images: GrayImage[], quality: number): Promise<Bytes> {
  const luma = concatenateBytes(images.map(({ data }) => data));
  const rgba = new Uint32Array(luma.length); // Little-endian, as every supported phone is.
  for (let index = 0; index < luma.length; index++) rgba[index] = 0xff000000 | (luma[index]! * 0x010101);
  const { width } = images[0]!;
  const height = luma.length / width;
  const bitmap = Images.loadFromRawPixelData({ buffer: rgba.buffer, width, height, pixelFormat: "RGBA" });
  try {
    return new Uint8Array((await bitmap.toEncodedImageDataAsync("jpg", Math.round(100 * quality))).buffer);
  } finally {
    bitmap.dispose();
  }
}
