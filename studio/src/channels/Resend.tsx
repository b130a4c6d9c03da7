import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { refresh } from "../api/cache";
import { api, call } from "../api/client";
import { Button } from "../ui";
import { toast } from "../ui/toast";
import type { Message } from "./queries";

export function Resend({ channel, message }: { channel: string; message: Message }) {
  const params = { path: { name: channel, message: message.id } };
  const sending = useMutation({
    mutationFn: () => call(api.POST("/api/channels/{name}/messages/{message}/resend", { params })),
    onError: (error) => toast(error.message, "danger"),
    onSettled: () => refresh("channels"),
  });
  return (
    <Button small icon={RotateCw} busy={sending.isPending} onClick={() => sending.mutate()}>
      Send again
    </Button>
  );
}
