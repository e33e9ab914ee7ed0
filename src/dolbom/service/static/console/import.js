const form = document.getElementById("drop");
const MOST_FILES = 500, MOST_BYTES = 250 << 20;

function send(files) {
  const sending = document.getElementById("sending"), chosen = new DataTransfer(), [first, second] = form.elements.files;
  if (!files.length) return;
  if (files.length > MOST_FILES || files.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) return alert(form.dataset.tooLarge);
  files.forEach((file) => chosen.items.add(file));
  second.value = "";
  first.files = chosen.files;
  sending.hidden = false;
  form.submit();
}

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((found) => entry.file(found))];
  const reader = entry.createReader(), files = [];
  // A folder gives its entries a hundred at a time.
  for (let some; (some = await new Promise((found) => reader.readEntries(found))).length; )
    for (const inner of some) files.push(...(await filesIn(inner)));
  return files;
}

form.addEventListener("change", ({ target }) => send([...target.files]));
document.addEventListener("dragover", (event) => (event.preventDefault(), form.classList.add("over")));
document.addEventListener("dragleave", () => form.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  form.classList.remove("over");
  const dropped = [...event.dataTransfer.items].filter((it) => it.kind === "file").map((it) => it.webkitGetAsEntry() ?? it.getAsFile());
  send((await Promise.all(dropped.map((it) => (it instanceof File ? [it] : filesIn(it))))).flat());
});
