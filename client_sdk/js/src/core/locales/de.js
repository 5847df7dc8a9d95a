const NEW_LINK = "Gehen Sie zurück und beginnen Sie dort von vorn.";
const OTHER_WAY = "Gehen Sie zurück und bestätigen Sie Ihre Identität auf einem anderen Weg.";

/** @type {import("../../../core.js").Messages} */
export default {
  language: "de",
  loading: "Einen Moment",
  permissions: "Kamera und Bewegung erlauben",
  checking: "Wird geprüft",
  saving: "Wird gespeichert",
  slow: "Das dauert länger als sonst. Lassen Sie diese Ansicht geöffnet.",
  retry: "Erneut versuchen",
  cancel: "Zurück",
  returnTo: "Zurück zu {name}",
  closePage: "Sie können diese Seite schließen.",
  copyLink: "Link kopieren",
  linkCopied: "Link kopiert",
  cameraPreview: "Bild der Frontkamera",
  illustration: "Ein Telefon, eine Handlänge vom Ohr entfernt",
  timeLeft: "Verbleibende Zeit: {duration}",
  expiredAt: "Ablaufzeit: {time} Uhr.",
  retryAt: "Nächster Versuch möglich ab {time} Uhr.",
  reference: "Referenz für den Support: {id}",
  consent: {
    enroll: {
      title: "Ohrschlüssel einrichten",
      agreement:
        "Ich willige ein, dass {name} Bilder meines Ohrs und Aufzeichnungen meiner Armbewegung speichert, um mich später zu erkennen. Ich kann ihre Löschung verlangen.",
    },
    verify: {
      title: "Bestätigen Sie, dass Sie es sind",
      agreement:
        "Ich willige ein, dass {name} Bilder meines Ohrs und meine Armbewegung mit den hinterlegten vergleicht. Die Bewegung kann gespeichert werden, die Bilder nicht.",
    },
    oneLift: "{name} bittet Sie, dieses Telefon einmal ans Ohr zu heben, wie bei einem Anruf.",
    severalLifts: "{name} bittet Sie, dieses Telefon {count}-mal ans Ohr zu heben, wie bei einem Anruf.",
    permissions: "Schalten Sie den Ton ein und erlauben Sie Kamera und Bewegung.",
    action: "Weiter",
  },
  ready: {
    title: "Bereit zum Anheben",
    numberedTitle: "Durchgang {number} von {count}",
    instructions: [
      "Halten Sie das Telefon vor sich und tippen Sie auf Starten.",
      "Heben Sie es beim Ton mit der gewohnten Hand ans gewohnte Ohr.",
      "Halten Sie es bis zum zweiten Ton eine Handlänge entfernt, den Bildschirm zum Ohr.",
    ],
    action: "Starten",
  },
  settling: { title: "Still halten", body: "Warten Sie auf den Ton." },
  lifting: { title: "Jetzt anheben", body: "Halten Sie es dort bis zum zweiten Ton." },
  waiting: { title: "Bitte warten", body: "Es gab zu viele Versuche. In {duration} können Sie es erneut versuchen." },
  unreachable: { title: "Keine Verbindung", body: "Der Dienst antwortet nicht. Prüfen Sie Ihre Verbindung." },
  unconfirmed: {
    title: "Wird noch geprüft",
    body: "Der Dienst antwortet nicht, daher steht das Ergebnis noch aus. Prüfen Sie Ihre Verbindung. Sie müssen das Telefon nicht erneut anheben.",
  },
  outcomes: {
    accepted: { title: "Sie sind es", body: "Danke, das war alles." },
    rejected: {
      title: "Keine Übereinstimmung",
      body: "Gehen Sie zurück, um es erneut oder auf einem anderen Weg zu versuchen.",
    },
    enrolled: { title: "Alles eingerichtet", body: "Beim nächsten Mal genügt einmal Anheben." },
  },
  failures: {
    challenge_expired: { title: "Dieser Link ist abgelaufen", body: NEW_LINK },
    challenge_spent: { title: "Dieser Link wurde schon verwendet", body: NEW_LINK },
    challenge_cancelled: { title: "Diese Anfrage wurde abgebrochen", body: NEW_LINK },
    attempts_exhausted: { title: "Zu viele Versuche waren nicht verwendbar", body: NEW_LINK },
    invalid_credential: { title: "Dieser Link ist ungültig", body: `Er ist unvollständig oder zu alt. ${NEW_LINK}` },
    unknown_user: { title: "Für Sie ist nichts eingerichtet", body: OTHER_WAY },
    unknown_profile: { title: "Dieses Telefon ist nicht eingerichtet", body: OTHER_WAY },
    already_enrolled: { title: "Bereits eingerichtet", body: "Sie müssen nichts weiter tun." },
    too_many_profiles: { title: "Zu viele Telefone eingerichtet", body: "Bitten Sie den Support, eines zu entfernen." },
    user_locked: { title: "Zu viele Versuche", body: `Bitten Sie den Support, Ihr Konto zu entsperren. ${OTHER_WAY}` },
    user_must_wait: { title: "Zu viele Versuche", body: OTHER_WAY },
    gyroscope_required: { title: "Diesem Telefon fehlt ein Sensor", body: `Es misst keine Drehungen. ${OTHER_WAY}` },
    insecure_context: {
      title: "Diese Seite ist nicht sicher",
      body: "Kamera und Sensoren brauchen einen Link, der mit https beginnt.",
    },
    unsupported_browser: {
      title: "Bitte im Browser öffnen",
      body: "Die Kamera ist hier nicht verfügbar. Kopieren Sie den Link und öffnen Sie ihn in einer aktuellen Version von Safari oder Chrome.",
    },
    device_key_missing: {
      title: "Dieser Browser ist nicht eingerichtet",
      body: "Öffnen Sie den Link auf dem Telefon und in dem Browser, die Sie eingerichtet haben. Ist das Telefon neu oder wurden die Browserdaten gelöscht, gehen Sie zurück, bestätigen Sie Ihre Identität anders und richten Sie es neu ein.",
    },
    key_store_unavailable: {
      title: "Dieser Browser kann Ihren Schlüssel nicht speichern",
      body: "Erlauben Sie dieser Website, Daten zu speichern, oder öffnen Sie den Link in Ihrem üblichen Browser ohne privaten Modus.",
    },
    unknown: { title: "Etwas ist schiefgegangen", body: NEW_LINK },
  },
  appFailures: {
    challenge_expired: { title: "Diese Anfrage ist abgelaufen", body: NEW_LINK },
    challenge_spent: { title: "Diese Anfrage wurde schon verwendet", body: NEW_LINK },
    invalid_credential: { title: "Diese Anfrage ist ungültig", body: NEW_LINK },
    device_key_missing: {
      title: "Dieses Telefon ist nicht eingerichtet",
      body: "Verwenden Sie das Telefon, das Sie eingerichtet haben. Ist dieses neu oder wurde die App neu installiert, gehen Sie zurück, bestätigen Sie Ihre Identität anders und richten Sie es neu ein.",
    },
    key_store_unavailable: { title: "Dieses Telefon kann Ihren Schlüssel nicht speichern", body: OTHER_WAY },
  },
  hints: {
    camera_denied:
      "Die Kamera ist blockiert. Erlauben Sie sie in den Website-Einstellungen neben der Adressleiste. Gibt es diese nicht, öffnen Sie den Link in Ihrem Browser.",
    camera_unavailable:
      "Die Kamera liefert kein Bild. Schließen Sie andere Apps, die sie nutzen, und versuchen Sie es erneut.",
    motion_denied:
      "Die Bewegungssensoren sind blockiert. Erlauben Sie sie in den Website-Einstellungen. Auf dem iPhone: Browser ganz schließen, Link erneut öffnen und auf Erlauben tippen.",
    motion_unavailable:
      "Es wird keine Bewegung gemeldet. Öffnen Sie den Link auf einem Telefon und erlauben Sie die Bewegungssensoren.",
    no_ear: "Ihr Ohr war nicht im Bild. Halten Sie eine Handlänge Abstand, den oberen Bildschirmrand zum Ohr.",
    too_small: "Ihr Ohr war zu weit entfernt. Halten Sie das Telefon etwas näher.",
    too_dark: "Es war zu dunkel. Gehen Sie ins Hellere und halten Sie das Telefon nicht direkt an den Kopf.",
    too_bright: "Es war zu hell. Drehen Sie sich von der Sonne oder der Lampe weg.",
    blurred: "Das Bild war unscharf. Halten Sie bis zum zweiten Ton still, eine Handlänge vom Ohr entfernt.",
    occluded: "Ihr Ohr war verdeckt. Schieben Sie Haare, Mütze oder Kopfhörer beiseite.",
    no_movement: "Das Telefon hat sich kaum bewegt. Heben Sie es ans Ohr, sobald Sie den Ton hören.",
    no_pause: "Halten Sie es bis zum zweiten Ton am Ohr. Senken Sie es erst dann.",
    gesture_too_short: "Das war zu schnell. Warten Sie auf den Ton und heben Sie es im gewohnten Tempo.",
    gesture_clipped: "Das war zu heftig. Heben Sie das Telefon sanfter.",
    gesture_gaps: "Die Sensoren haben ausgesetzt. Lassen Sie diese Ansicht im Vordergrund und versuchen Sie es erneut.",
    rate_too_low: "Die Sensoren laufen zu langsam. Schalten Sie den Energiesparmodus aus und versuchen Sie es erneut.",
    liveness_not_passed:
      "Die Kamera konnte der Bewegung nicht folgen. Verdecken Sie sie nicht, sorgen Sie für mehr Licht und heben Sie gleichmäßig.",
    network: "Der Dienst antwortet nicht. Prüfen Sie Ihre Verbindung und versuchen Sie es erneut.",
    unusable_sample: "Das war nicht verwendbar. Bitte versuchen Sie es erneut.",
    unknown: "Etwas ist schiefgegangen. Bitte versuchen Sie es erneut.",
  },
  appHints: {
    camera_denied: "Die Kamera ist blockiert. Erlauben Sie sie für diese App in den Einstellungen des Telefons.",
    motion_denied:
      "Die Bewegungssensoren sind blockiert. Erlauben Sie sie für diese App in den Einstellungen des Telefons.",
    motion_unavailable: "Dieses Gerät meldet keine Bewegung. Verwenden Sie ein Telefon.",
  },
};
