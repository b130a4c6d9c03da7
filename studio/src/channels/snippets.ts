/** Text to paste elsewhere. A key or a token appears only as a shell variable. */

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
const attribute = (text: string) => text.replace(/[&"<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const continued = (...lines: string[]) => lines.join(" \\\n  ");
const KEY = '-H "Authorization: Bearer $STEPWEAVE_API_KEY"';

export function embedSnippet(chatUrl: string, title: string): string {
  return `<iframe src="${attribute(chatUrl)}" title="${attribute(title)}" width="400" height="600" style="border: 0"></iframe>`;
}

export function postCommand(messagesUrl: string): string {
  return continued(`curl ${quoted(messagesUrl)}`, KEY, `-d '{"sender": "ada", "text": "Hello"}'`);
}

export function readCommand(messagesUrl: string): string {
  return continued(`curl ${quoted(messagesUrl.replace(/messages$/, "conversations/ada"))}`, KEY);
}

export function telegramCommand(webhookUrl: string): string {
  return continued(
    'curl "https://api.telegram.org/bot$BOT_TOKEN/setWebhook"',
    `--data-urlencode ${quoted(`url=${webhookUrl}`)}`,
    '-d "secret_token=$SECRET_TOKEN"',
    `-d 'allowed_updates=["message","callback_query","my_chat_member"]'`,
  );
}
