// A site that was not told its address learns it here, unless a shell would act on it.
for (const command of document.querySelectorAll("pre[data-top]")) {
  const top = new URL(command.dataset.top + "/", location).href;
  if (!/^[\w:\/.%~+-]+$/.test(top)) continue;
  command.textContent = command.textContent.replaceAll("SITE_URL/", top);
  command.closest("details").querySelector(".no-address").hidden = true;
}

async function copySelected(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Pages that come over plain HTTP have no clipboard object.
    return document.execCommand("copy");
  }
}

for (const box of document.querySelectorAll(".command")) {
  const button = box.querySelector("button");
  const command = box.querySelector("pre");
  const refusal = box.querySelector(".refusal");
  button.hidden = false;
  button.onclick = async () => {
    getSelection().selectAllChildren(command);
    if (await copySelected(command.textContent)) {
      refusal.textContent = "";
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    } else {
      refusal.textContent = "Not copied: the browser refused. The command is selected, so you can copy it yourself.";
    }
  };
}

function applyFilter(form) {
  const card = form.parentElement;
  const part = form.elements.part.value.trim().toLowerCase();
  const table = form.elements.table?.value;
  const isFiltered = Boolean(part || table);
  const rows = [...card.querySelectorAll("tr[data-name]")];
  for (const row of rows) {
    const hasTable = !table || row.dataset.tables.split(" ").includes(table);
    row.hidden = !(hasTable && row.dataset.name.toLowerCase().includes(part));
  }
  if (isFiltered || card.classList.contains("filtered")) {
    card.querySelectorAll(".group").forEach((group, index) => {
      group.hidden = !group.querySelector("tr[data-name]:not([hidden])");
      group.open = isFiltered || index === 0;
    });
  }
  card.classList.toggle("filtered", isFiltered);
  const { noun } = form.dataset;
  const found = rows.filter((row) => !row.hidden).length;
  const count = found ? `${found} of ${rows.length} ${noun}s` : `No ${noun} matches.`;
  form.querySelector("[role=status]").textContent = isFiltered ? count : "";
}

for (const form of document.querySelectorAll("form.filter")) {
  form.hidden = false;
  form.oninput = () => applyFilter(form);
  form.onsubmit = (event) => event.preventDefault();
  // After Back, the browser fills the fields in again.
  addEventListener("pageshow", () => applyFilter(form));
}

// Not every browser unfolds the target of a link.
function unfoldTarget() {
  const fold = document.getElementById(location.hash.slice(1))?.closest("details");
  if (fold) fold.open = true;
}
addEventListener("hashchange", unfoldTarget);
unfoldTarget();
