// Takes a challenge's capture_url, as the console and the backend examples print it. A real app gets the token from
// its own backend, and asks that backend for the outcome.
import { EarkeyScreen } from "earkey-react-native";
import { useState } from "react";
import { Button, StyleSheet, Text, TextInput, View } from "react-native";

export default function App() {
  const [link, setLink] = useState("");
  const [isOpen, setIsOpen] = useState(false);
  const [outcome, setOutcome] = useState<string | null>(null);
  const [, url, token] = /^(https?:\/\/.+)\/capture#token=([\w-]+)$/.exec(link.trim()) ?? [];

  return (
    <View style={styles.app}>
      {isOpen && url && token ? (
        <EarkeyScreen
          url={url}
          token={token}
          onClose={(state) => {
            setOutcome(state.outcome);
            setIsOpen(false);
          }}
        />
      ) : (
        <View style={styles.form}>
          {outcome && <Text>Last outcome: {outcome}</Text>}
          <TextInput
            placeholder="Paste a capture link"
            autoCapitalize="none"
            autoCorrect={false}
            value={link}
            onChangeText={setLink}
            style={styles.input}
          />
          <Button title="Open" disabled={!token} onPress={() => setIsOpen(true)} />
        </View>
      )}
    </View>
  );
}

const styles = StyleSheet.create({
  app: { flex: 1, paddingTop: 56, paddingBottom: 32 },
  form: { flex: 1, justifyContent: "center", gap: 16, padding: 24 },
  input: { borderWidth: 1, borderRadius: 8, padding: 12 },
});
