import { Braces, Globe, Hash, type LucideIcon, MessageCircle, Send, Smartphone, Webhook } from "lucide-react";
import type { Api } from "../api/types";

export type ProviderName = Api["ChannelView"]["provider"];

interface Provider {
  label: string;
  about: string;
  icon: LucideIcon;
  hue: string;
  /** What to do on the provider's side. Text between backticks is code. */
  steps: string[];
}

export const PROVIDERS: Record<ProviderName, Provider> = {
  web: {
    label: "Web chat",
    about: "A hosted chat page, to link to or embed in your site.",
    icon: Globe,
    hue: "blue",
    steps: [],
  },
  api: {
    label: "API",
    about: "Your own program posts messages and reads the replies.",
    icon: Braces,
    hue: "slate",
    steps: [],
  },
  webhook: {
    label: "Webhook",
    about: "Your own service, with signed requests both ways.",
    icon: Webhook,
    hue: "amber",
    steps: [
      'Make a key with `echo "whsec_$(openssl rand -base64 32)"`. Set it as the secret, and give it to your service.',
      "Have your service sign its requests as Standard Webhooks, and post them to the webhook URL.",
      'A message is `{"type": "message.received", "data": {"address": "ticket-7", "text": "Hello"}}`.',
    ],
  },
  slack: {
    label: "Slack",
    about: "A bot in direct messages, channels and threads.",
    icon: Hash,
    hue: "violet",
    steps: [
      "Create a Slack app, give its bot the scope `chat:write`, and install it. For direct messages, turn on the Messages tab under App Home.",
      "Set the secrets to the app's signing secret and its bot token.",
      "Enter the webhook URL as the Request URL under both Event Subscriptions and Interactivity.",
      "Subscribe to the bot events that you want, such as `message.im` and `app_mention`.",
      "In a channel, the bot replies in a thread. Add `message.channels` for it to hear every message, including replies that do not mention it.",
    ],
  },
  telegram: {
    label: "Telegram",
    about: "A bot in private chats and groups.",
    icon: Send,
    hue: "blue",
    steps: [
      "Create a bot with BotFather, and make up a secret token with `openssl rand -hex 32`.",
      "Set the secrets to those two tokens.",
      "If the bot shares a group with other bots, set its username, so that it can tell which of them is mentioned.",
      "Give Telegram the webhook URL with the command below. It must be HTTPS on port 443, 80, 88 or 8443.",
    ],
  },
  twilio: {
    label: "Twilio",
    about: "SMS, MMS and WhatsApp through a Twilio number.",
    icon: Smartphone,
    hue: "pink",
    steps: [
      "Set the secret to your account's auth token.",
      "In Twilio's console, enter the whole webhook URL for the number's incoming messages. Twilio signs the URL, and the part after # asks it for retries.",
    ],
  },
  whatsapp: {
    label: "WhatsApp",
    about: "A business number on Meta's Cloud API.",
    icon: MessageCircle,
    hue: "teal",
    steps: [
      "Set the secrets to a system user's access token with `whatsapp_business_messaging`, the Meta app's secret, and any random text as the verify token.",
      "In the app's WhatsApp configuration, enter the webhook URL as the callback URL, with the verify token.",
      "Subscribe to the field `messages`.",
    ],
  },
};
