export default function ({ data, setTriggerValue }) {
  if (window.songlabTicket !== data.ticket) {
    window.songlabTicket = data.ticket;
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([data.text], { type: "text/html" }));
    link.download = data.name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }
  setTriggerValue("done", data.ticket);
}
