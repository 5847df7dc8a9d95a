const NEW_LINK = "Vuelve al punto de partida e inténtalo de nuevo desde allí.";
const OTHER_WAY = "Vuelve atrás y elige otra forma de confirmar que eres tú.";

/** @type {import("../../../core.js").Messages} */
export default {
  language: "es",
  loading: "Un momento",
  permissions: "Permite la cámara y el movimiento",
  checking: "Comprobando",
  saving: "Guardando",
  slow: "Está tardando más de lo habitual. Mantén esta pantalla abierta.",
  retry: "Reintentar",
  cancel: "Volver",
  returnTo: "Volver a {name}",
  closePage: "Ya puedes cerrar esta página.",
  copyLink: "Copiar enlace",
  linkCopied: "Enlace copiado",
  cameraPreview: "Imagen de la cámara frontal",
  illustration: "Un teléfono a un palmo de la oreja",
  timeLeft: "Tiempo restante: {duration}",
  expiredAt: "Hora de caducidad: {time}.",
  retryAt: "Próximo intento posible: {time}.",
  reference: "Referencia para soporte: {id}",
  consent: {
    enroll: {
      title: "Configura tu llave de oreja",
      agreement:
        "Acepto que {name} guarde imágenes de mi oreja y registros del movimiento de mi brazo para reconocerme más adelante. Puedo pedir que se borren.",
    },
    verify: {
      title: "Confirma que eres tú",
      agreement:
        "Acepto que {name} compare imágenes de mi oreja y el movimiento de mi brazo con los que registré. El movimiento puede guardarse, pero las imágenes no.",
    },
    oneLift: "{name} te pide que acerques este teléfono a la oreja una vez, como al contestar una llamada.",
    severalLifts: "{name} te pide que acerques este teléfono a la oreja {count} veces, como al contestar una llamada.",
    permissions: "Activa el sonido y permite la cámara y el movimiento cuando se te pida.",
    action: "Continuar",
  },
  ready: {
    title: "Prepárate",
    numberedTitle: "Toma {number} de {count}",
    instructions: [
      "Sujeta el teléfono frente a ti y toca Empezar.",
      "Al oír el tono, llévalo a tu oreja habitual con tu mano habitual.",
      "Detente a un palmo, con la pantalla hacia la oreja, hasta el segundo tono.",
    ],
    action: "Empezar",
  },
  settling: { title: "No te muevas", body: "Espera al tono." },
  lifting: { title: "Levántalo ahora", body: "Mantenlo ahí hasta el segundo tono." },
  waiting: { title: "Espera un momento", body: "Ha habido demasiados intentos. Podrás reintentarlo en {duration}." },
  unreachable: { title: "Sin conexión", body: "El servicio no responde. Comprueba tu conexión." },
  unconfirmed: {
    title: "Seguimos comprobando",
    body: "El servicio no responde, así que aún no se conoce el resultado. Comprueba tu conexión. No hace falta repetir el gesto.",
  },
  outcomes: {
    accepted: { title: "Eres tú", body: "Gracias, eso es todo." },
    rejected: { title: "No coincide", body: "Vuelve atrás para reintentarlo o confirmarlo de otra forma." },
    enrolled: { title: "Configuración completada", body: "La próxima vez bastará con levantarlo una vez." },
  },
  failures: {
    challenge_expired: { title: "Este enlace ha caducado", body: NEW_LINK },
    challenge_spent: { title: "Este enlace ya se ha usado", body: NEW_LINK },
    challenge_cancelled: { title: "Esta solicitud se ha cancelado", body: NEW_LINK },
    attempts_exhausted: { title: "Demasiadas tomas no han servido", body: NEW_LINK },
    invalid_credential: {
      title: "Este enlace no es válido",
      body: `Puede estar incompleto o ser antiguo. ${NEW_LINK}`,
    },
    unknown_user: { title: "Aún no lo has configurado", body: OTHER_WAY },
    unknown_profile: { title: "Este teléfono no está configurado", body: OTHER_WAY },
    already_enrolled: { title: "Ya lo tienes configurado", body: "No tienes que hacer nada más." },
    too_many_profiles: { title: "Hay demasiados teléfonos configurados", body: "Pide a soporte que quite uno." },
    user_locked: { title: "Demasiados intentos", body: `Pide a soporte que desbloquee tu cuenta. ${OTHER_WAY}` },
    user_must_wait: { title: "Demasiados intentos", body: OTHER_WAY },
    gyroscope_required: { title: "A este teléfono le falta un sensor", body: `No puede medir los giros. ${OTHER_WAY}` },
    insecure_context: {
      title: "Esta página no es segura",
      body: "La cámara y los sensores necesitan un enlace que empiece por https.",
    },
    unsupported_browser: {
      title: "Abre esto en tu navegador",
      body: "Aquí no se puede usar la cámara. Copia el enlace y pégalo en una versión reciente de Safari o Chrome.",
    },
    device_key_missing: {
      title: "Este navegador no está configurado",
      body: "Abre el enlace en el teléfono y el navegador que configuraste. Si el teléfono es nuevo o se borraron los datos del navegador, vuelve atrás, confirma que eres tú de otra forma y configúralo de nuevo.",
    },
    key_store_unavailable: {
      title: "Este navegador no puede guardar tu llave",
      body: "Permite que este sitio guarde datos, o abre el enlace en tu navegador habitual, fuera del modo privado.",
    },
    unknown: { title: "Algo ha salido mal", body: NEW_LINK },
  },
  appFailures: {
    challenge_expired: { title: "Esta solicitud ha caducado", body: NEW_LINK },
    challenge_spent: { title: "Esta solicitud ya se ha usado", body: NEW_LINK },
    invalid_credential: { title: "Esta solicitud no es válida", body: NEW_LINK },
    device_key_missing: {
      title: "Este teléfono no está configurado",
      body: "Usa el teléfono que configuraste. Si este es nuevo o reinstalaste la app, vuelve atrás, confirma que eres tú de otra forma y configúralo de nuevo.",
    },
    key_store_unavailable: { title: "Este teléfono no puede guardar tu llave", body: OTHER_WAY },
  },
  hints: {
    camera_denied:
      "La cámara está bloqueada. Permítela en los ajustes del sitio, junto a la barra de direcciones. Si no los hay, abre el enlace en tu navegador.",
    camera_unavailable: "La cámara no da imagen. Cierra otras apps que la usen y reinténtalo.",
    motion_denied:
      "El acceso al movimiento está bloqueado. Permítelo en los ajustes del sitio. En un iPhone, cierra el navegador del todo, abre el enlace de nuevo y toca Permitir.",
    motion_unavailable: "No se detecta movimiento. Abre el enlace en un teléfono y permite los sensores de movimiento.",
    no_ear: "No se veía tu oreja. Detente a un palmo, con la parte superior de la pantalla hacia la oreja.",
    too_small: "Tu oreja estaba demasiado lejos. Acerca un poco el teléfono.",
    too_dark: "Estaba demasiado oscuro. Busca más luz y no pegues el teléfono a la cabeza.",
    too_bright: "Había demasiada luz. Apártate del sol o de la lámpara.",
    blurred: "La imagen salió borrosa. No te muevas, a un palmo de la oreja, hasta el segundo tono.",
    occluded: "Tu oreja estaba tapada. Aparta el pelo, el gorro o los auriculares.",
    no_movement: "El teléfono apenas se movió. Llévalo a la oreja en cuanto oigas el tono.",
    no_pause: "Mantenlo junto a la oreja hasta oír el segundo tono. No lo bajes antes.",
    gesture_too_short: "Fue demasiado rápido. Espera al tono y levántalo a tu ritmo habitual.",
    gesture_clipped: "Fue demasiado brusco. Levanta el teléfono con más suavidad.",
    gesture_gaps: "Los sensores se detuvieron. Mantén esta pantalla en primer plano y reinténtalo.",
    rate_too_low: "Los sensores van lentos. Desactiva el ahorro de batería y reinténtalo.",
    liveness_not_passed: "La cámara no pudo seguir el movimiento. No la tapes, busca más luz y levántalo con suavidad.",
    network: "El servicio no responde. Comprueba tu conexión y reinténtalo.",
    unusable_sample: "Eso no ha servido. Inténtalo de nuevo.",
    unknown: "Algo ha salido mal. Inténtalo de nuevo.",
  },
  appHints: {
    camera_denied: "La cámara está bloqueada. Permítela para esta app en los ajustes del teléfono y reinténtalo.",
    motion_denied: "El acceso al movimiento está bloqueado. Permítelo para esta app en los ajustes del teléfono.",
    motion_unavailable: "Este dispositivo no detecta movimiento. Usa un teléfono.",
  },
};
