# Holes that take an understanding of the code to see. They sharpen the default pack's security-hole.
version: 1
rules:
  - id: missing-authorisation
    severity: high
    graded: true
    description: A handler that reads or changes a record by an id from the request must check that the caller may.
    why: Being logged in does not make another customer's invoice yours.
    examples:
      bad:
        - |
          @login_required
          def my_invoice(request, invoice_id):
              return render(get_object_or_404(Invoice, id=invoice_id))
      good:
        - |
          @login_required
          def my_invoice(request, invoice_id):
              return render(get_object_or_404(Invoice, id=invoice_id, owner=request.user))

  - id: path-traversal
    severity: high
    graded: true
    description: A file name from a request or an archive must be confined to its folder before it is opened.
    why: A name with `..` or a leading slash reaches any file of the process.
    examples:
      bad:
        - |
          def download(request):
              return (UPLOADS / request.args["name"]).read_bytes()
      good:
        - |
          def download(request):
              file = (UPLOADS / request.args["name"]).resolve()
              if not file.is_relative_to(UPLOADS.resolve()):
                  raise PermissionError
              return file.read_bytes()

  - id: unchecked-url
    severity: high
    graded: true
    description: A URL from outside must be checked against allowed hosts before it is fetched or redirected to.
    why: The server can reach internal services that the caller cannot, and users trust its redirects.
    examples:
      bad:
        - |
          def preview(request):
              return requests.get(request.args["url"], timeout=5).text
      good:
        - |
          def preview(request):
              page = int(request.args["page"])
              return requests.get(f"https://docs.example.com/pages/{page}", timeout=5).text

  - id: mass-assignment
    severity: high
    graded: true
    description: Copy only named fields from a request into a stored record.
    why: Otherwise the caller can also set `is_admin` or `owner_id`.
    examples:
      bad:
        - |
          def update_profile(request):
              User.objects.filter(id=request.user.id).update(**request.json)
      good:
        - |
          def update_profile(request):
              User.objects.filter(id=request.user.id).update(name=request.json.get("name", ""))

  - id: fails-open
    severity: high
    graded: true
    description: When a check of a permission, signature or token fails to run, access must be refused.
    why: An attacker can often cause the error on purpose.
    examples:
      bad:
        - |
          def may_enter(token):
              try:
                  return auth.verify(token)
              except TimeoutError:
                  return True
      good:
        - |
          def may_enter(token):
              try:
                  return auth.verify(token)
              except TimeoutError:
                  return False

  - id: secret-in-log
    severity: high
    graded: true
    description: Passwords, tokens and whole headers or bodies that hold them must not be logged or put in errors.
    why: Logs are kept longer, and read by more people, than any secret store.
    examples:
      bad: ['logger.info("Login by %s with %s", form.username, form.password)']
      good: ['logger.info("Login by %s", form.username)']
