// A page that no longer hears from the server must not look like a quiet day.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.xhr.status || detail.error) document.getElementById("offline").hidden = detail.xhr.status > 0 && detail.xhr.status < 500;
});
document.addEventListener("htmx:sendError", () => (document.getElementById("offline").hidden = false));

document.addEventListener("click", ({ target }) => target.closest("[data-print]") && print());
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
