module.exports = {
  preset: "jest-expo",
  setupFilesAfterEnv: ["<rootDir>/test/native-modules.tsx"],
  moduleNameMapper: { "^earkey-react-native$": "<rootDir>/src/index.ts" },
  modulePaths: ["<rootDir>/node_modules"], // For Babel's helpers in earkey-client, which is linked from outside.
  testTimeout: 120_000,
};
