import type { FlowState } from "earkey-client/core";
import { useEffect, useState } from "react";
import {
  AccessibilityInfo,
  ActivityIndicator,
  Pressable,
  ScrollView,
  StyleSheet,
  Switch,
  Text,
  useColorScheme,
  View,
} from "react-native";
import { Camera } from "react-native-vision-camera";

import { type EarkeyOptions, useEarkey } from "./use-earkey";

const PALETTES = {
  light: { background: "#ffffff", text: "#16181d", muted: "#555b66", good: "#17693a", bad: "#b3261e", warn: "#855400" },
  dark: { background: "#16181d", text: "#f2f3f5", muted: "#b0b6c0", good: "#6fd598", bad: "#ffa39c", warn: "#f5c062" },
};
const ICONS = { good: "✓", bad: "✕", warn: "!" };

export interface EarkeyScreenProps extends EarkeyOptions {
  /** Called when the user leaves, after the outcome or before it. */
  onClose: (state: FlowState) => void;
  /** The background of the main button, whose label is white. */
  accentColor?: string;
}

/** A complete screen for one challenge. It fills its parent, which should apply the safe-area insets. */
export function EarkeyScreen({ onClose, accentColor = "#2350c8", ...options }: EarkeyScreenProps) {
  const { state, screen, messages, proceed, cameraProps } = useEarkey(options);
  const [consentedToken, setConsentedToken] = useState<string | null>(null);
  const hasConsent = consentedToken === options.token;
  const isActionDisabled = screen.consent !== null && !hasConsent;
  const palette = PALETTES[useColorScheme() === "dark" ? "dark" : "light"];
  const bodyStyle = [styles.body, { color: palette.text }];
  const mutedStyle = [styles.body, { color: palette.muted }];
  const announcement = screen.notice ?? screen.title;
  useEffect(() => AccessibilityInfo.announceForAccessibility(announcement), [announcement]);

  const { displayName } = screen;
  const closeLabel =
    state.step === "finished" && displayName ? messages.returnTo.replace("{name}", () => displayName) : messages.cancel;

  return (
    <View style={[styles.screen, { backgroundColor: palette.background }]}>
      <ScrollView contentContainerStyle={styles.content}>
        {displayName ? <Text style={mutedStyle}>{displayName}</Text> : null}
        {screen.icon === "spinner" && <ActivityIndicator size="large" color={accentColor} />}
        {screen.icon && screen.icon !== "spinner" && (
          <Text aria-hidden style={[styles.icon, { color: palette[screen.icon] }]}>
            {ICONS[screen.icon]}
          </Text>
        )}
        <Text role="heading" style={[styles.title, { color: palette.text }]}>
          {screen.title}
        </Text>
        {screen.description ? <Text style={[bodyStyle, styles.emphasis]}>{screen.description}</Text> : null}
        {screen.notice ? <Text style={[styles.body, { color: palette.warn }]}>{screen.notice}</Text> : null}
        {screen.body ? <Text style={bodyStyle}>{screen.body}</Text> : null}
        {cameraProps && (
          <View accessible aria-label={messages.cameraPreview} style={styles.preview}>
            <Camera {...cameraProps} style={StyleSheet.absoluteFill} />
          </View>
        )}
        {screen.instructions.map((instruction, index) => (
          <Text key={instruction} style={bodyStyle}>{`${index + 1}. ${instruction}`}</Text>
        ))}
        {screen.consent ? (
          <View style={styles.consent}>
            <Switch
              aria-label={screen.consent}
              value={hasConsent}
              onValueChange={(isOn) => setConsentedToken(isOn ? options.token : null)}
            />
            <Text aria-hidden style={[bodyStyle, styles.consentText]}>
              {screen.consent}
            </Text>
          </View>
        ) : null}
        {screen.footnote ? <Text style={mutedStyle}>{screen.footnote}</Text> : null}
      </ScrollView>
      <View style={styles.actions}>
        {screen.action ? (
          <Pressable
            role="button"
            disabled={isActionDisabled}
            onPress={proceed}
            style={[styles.button, { backgroundColor: accentColor, opacity: isActionDisabled ? 0.4 : 1 }]}
          >
            <Text style={[styles.body, styles.emphasis, styles.actionLabel]}>{screen.action}</Text>
          </Pressable>
        ) : null}
        {/* Hidden during a lift, when the ear or the cheek may touch the screen. */}
        {state.step !== "settling" && state.step !== "lifting" && (
          <Pressable role="button" onPress={() => onClose(state)} style={styles.button}>
            <Text style={bodyStyle}>{closeLabel}</Text>
          </Pressable>
        )}
      </View>
    </View>
  );
}

const styles = StyleSheet.create({
  screen: { flex: 1 },
  content: { flexGrow: 1, justifyContent: "center", gap: 16, padding: 24 },
  title: { fontSize: 28, fontWeight: "700" },
  body: { fontSize: 17 },
  emphasis: { fontWeight: "600" },
  icon: { fontSize: 56, textAlign: "center" },
  preview: { alignSelf: "center", width: 150, height: 200, borderRadius: 16, overflow: "hidden" },
  consent: { flexDirection: "row", alignItems: "center", gap: 12 },
  consentText: { flex: 1 },
  actions: { gap: 8, paddingHorizontal: 24, paddingBottom: 16 },
  button: { minHeight: 48, padding: 12, borderRadius: 12, alignItems: "center", justifyContent: "center" },
  actionLabel: { color: "#ffffff" },
});
