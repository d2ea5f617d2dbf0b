// A site that was not told its address learns it here, unless a shell would act on it.
for (const code of document.querySelectorAll("code[data-top]")) {
  const top = new URL(code.dataset.top + "/", location).href;
  if (/^[\w:\/.%~+-]+$/.test(top)) code.textContent = code.textContent.replaceAll("SITE_URL/", top);
}
for (const button of document.querySelectorAll(".command button")) {
  button.hidden = false;
  button.onclick = async () => {
    const code = button.parentElement.querySelector("code");
    getSelection().selectAllChildren(code);
    // Pages that come over plain HTTP have no clipboard object.
    await (navigator.clipboard?.writeText(code.textContent) ?? document.execCommand("copy"));
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
}
