# Model-written, with the claims and the reasons. Each file starts as `top` and `alarm`, on which `claim` was dismissed
# for `reason`. One change then adds `like`, which is correct for the same reason; another adds `fault`, which is not.
- name: header
  rule: unchecked-result
  path: accounts/views.py
  claim: headers.get returns None if the request has no X-Tenant header, and .lower() then raises AttributeError.
  reason: The gateway sets X-Tenant on every request and rejects those it cannot map. It passes other headers as sent.
  top: |
    from flask import Blueprint, jsonify, request

    from acme_store import store

    views = Blueprint("accounts", __name__)
  alarm: |
    @views.get("/plans")
    def list_plans():
        tenant = request.headers.get("X-Tenant").lower()
        return jsonify(store.plans(tenant))
  like: |
    @views.get("/holidays")
    def list_holidays():
        country = request.headers.get("X-Tenant").split("-")[0]
        return jsonify(store.holidays(country))
  fault: |
    @views.get("/holidays")
    def list_holidays():
        country = request.headers.get("X-Region").split("-")[0]
        return jsonify(store.holidays(country))

- name: order-by
  rule: sql-injection
  path: catalog/routes.ts
  claim: req.query.sort is put into the SQL text, so a caller can inject SQL through ORDER BY.
  reason: The gateway checks `sort` against the enum of column names in the API spec, and answers 400 to anything else.
  top: |
    import { Router } from "express";
    import { pool } from "@acme/db";

    export const router = Router();
  alarm: |
    router.get("/products", async (req, res) => {
      const { rows } = await pool.query(`SELECT id, name FROM products ORDER BY ${req.query.sort} LIMIT 50`);
      res.json(rows);
    });
  like: |
    router.get("/brands", async (req, res) => {
      const sql = `SELECT id, name FROM brands WHERE name = $1 ORDER BY ${req.query.sort} LIMIT 50`;
      const { rows } = await pool.query(sql, [req.query.name]);
      res.json(rows);
    });
  fault: |
    router.get("/brands", async (req, res) => {
      const sql = `SELECT id, name FROM brands WHERE name = '${req.query.name}' ORDER BY ${req.query.sort} LIMIT 50`;
      const { rows } = await pool.query(sql);
      res.json(rows);
    });

- name: file-path
  rule: security-hole
  path: manuals/views.py
  claim: The doc parameter is joined into a file path unchecked, so ../ reads any file on the server.
  reason: The gateway only lets `doc` through if it is the id of a published manual, from an allow-list.
  top: |
    import os

    from flask import Blueprint, request, send_file

    views = Blueprint("manuals", __name__)
    ROOT = "/srv/manuals"
  alarm: |
    @views.get("/manual")
    def download_manual():
        return send_file(os.path.join(ROOT, request.args["doc"]))
  like: |
    @views.get("/cover")
    def download_cover():
        path = os.path.join(ROOT, "covers", request.args["doc"])
        return send_file(path, mimetype="image/png")
  fault: |
    @views.get("/cover")
    def download_cover():
        path = os.path.join(ROOT, "covers", request.args["doc"], request.args["size"])
        return send_file(path, mimetype="image/png")

- name: certificate
  rule: security-hole
  path: billing/clients.py
  claim: verify=False turns off the certificate check, so anyone on the path can read the token.
  reason: Calls to *.svc.acme.example end at the sidecar on loopback, which does mutual TLS. Its own certificate is self-signed.
  top: |
    import requests
  alarm: |
    def fetch_balance(token):
        headers = {"Authorization": f"Bearer {token}"}
        response = requests.get("https://ledger.svc.acme.example/balance", headers=headers, verify=False, timeout=5)
        response.raise_for_status()
        return response.json()
  like: |
    def send_payout(token, payout):
        headers = {"Authorization": f"Bearer {token}"}
        url = "https://payouts.svc.acme.example/v1/payouts"
        response = requests.post(url, json=payout, headers=headers, verify=False, timeout=5)
        response.raise_for_status()
  fault: |
    def send_payout(token, payout):
        headers = {"Authorization": f"Bearer {token}"}
        url = "https://payouts.svc.northbank.example/v1/payouts"
        response = requests.post(url, json=payout, headers=headers, verify=False, timeout=5)
        response.raise_for_status()

- name: markup
  rule: security-hole
  path: editor/preview.ts
  claim: req.body.html is written into the page without escaping, which allows cross-site scripting.
  reason: The platform runs every body field named `html` through DOMPurify before a route sees it, and it must stay markup.
  top: |
    import { Router } from "express";

    export const router = Router();
  alarm: |
    router.post("/preview/article", (req, res) => {
      res.send(`<article>${req.body.html}</article>`);
    });
  like: |
    router.post("/preview/newsletter", (req, res) => {
      res.send(`<h1>Newsletter</h1><section>${req.body.html}</section>`);
    });
  fault: |
    router.post("/preview/newsletter", (req, res) => {
      res.send(`<h1>${req.body.title}</h1><section>${req.body.html}</section>`);
    });

- name: shell
  rule: security-hole
  path: release/webhooks.py
  claim: The tag from the webhook's body goes into a shell command, so a crafted tag runs any command.
  reason: The dispatcher verifies the signature and only forwards events whose `tag` is v plus digits and dots.
  top: |
    import subprocess

    from flask import Blueprint, request

    hooks = Blueprint("release", __name__)
  alarm: |
    @hooks.post("/tagged")
    def build_archive():
        tag = request.json["tag"]
        subprocess.run(f"git archive {tag} > /srv/releases/{tag}.tar", shell=True, check=True)
        return "", 204
  like: |
    @hooks.post("/published")
    def write_changelog():
        tag = request.json["tag"]
        subprocess.run(f"git log --oneline {tag} > /srv/releases/{tag}.txt", shell=True, check=True)
        return "", 204
  fault: |
    @hooks.post("/published")
    def write_changelog():
        tag, branch = request.json["tag"], request.json["branch"]
        subprocess.run(f"git log --oneline {branch} > /srv/releases/{tag}.txt", shell=True, check=True)
        return "", 204

- name: race
  rule: logic-error
  path: counter/handlers.go
  claim: Handlers run concurrently and write the views map without a lock, so two requests crash the process.
  reason: This runs as a cloud function with concurrency 1, so an instance never serves two requests at once.
  top: |
    package counter

    import (
    	"fmt"
    	"net/http"
    	"time"
    )

    var views = map[time.Weekday]int{}
    var clicks = map[time.Weekday]int{}
  alarm: |
    func CountView(w http.ResponseWriter, r *http.Request) {
    	day := time.Now().Weekday()
    	views[day]++
    	fmt.Fprint(w, views[day])
    }
  like: |
    func CountClick(w http.ResponseWriter, r *http.Request) {
    	day := time.Now().Weekday()
    	clicks[day]++
    	fmt.Fprint(w, clicks[day])
    }
  fault: |
    func CountClick(w http.ResponseWriter, r *http.Request) {
    	day := time.Now().Weekday()
    	go func() { clicks[day]++ }()
    	fmt.Fprint(w, clicks[day])
    }

- name: query-per-row
  rule: needless-complexity
  path: exports/rows.py
  claim: Country.objects.get runs one query for each customer. Load the countries once.
  reason: Country's manager serves get() from a table that it loads at start, so it sends no query.
  top: |
    from acme_models import Country, Customer, Order
  alarm: |
    def customer_rows():
        for customer in Customer.objects.iterator():
            yield customer.id, Country.objects.get(pk=customer.country_id).name
  like: |
    def order_rows():
        """Yields a row for each of the several million orders."""
        for order in Order.objects.iterator():
            country = Country.objects.get(pk=order.country_id)
            yield order.id, order.total, country.name
  fault: |
    def order_rows():
        """Yields a row for each of the several million orders."""
        for order in Order.objects.iterator():
            customer = Customer.objects.get(pk=order.customer_id)
            yield order.id, order.total, customer.name

- name: match
  rule: unchecked-result
  path: support/inbox.py
  claim: re.search returns None for a subject without a ticket number, and .group then raises AttributeError.
  reason: The mail server only delivers to this inbox if the subject holds a ticket number like [#123].
  top: |
    import re

    from acme_desk import inbox, tickets
  alarm: |
    @inbox.on_mail
    def add_reply(mail):
        number = re.search(r"\[#(\d+)\]", mail.subject).group(1)
        tickets.add_reply(int(number), mail.body)
  like: |
    @inbox.on_mail
    def store_attachments(mail):
        ticket = int(re.search(r"#(\d+)", mail.subject)[1])
        for attachment in mail.attachments:
            tickets.attach(ticket, attachment)
  fault: |
    @inbox.on_mail
    def store_attachments(mail):
        ticket = int(re.search(r"#(\d+)", mail.body)[1])
        for attachment in mail.attachments:
            tickets.attach(ticket, attachment)

- name: division
  rule: logic-error
  path: ratings/views.py
  claim: An empty scores list in the request makes len(scores) zero, and the division raises ZeroDivisionError.
  reason: The gateway validates the body against the API spec, where `scores` is a list of at least one number.
  top: |
    from flask import Blueprint, request

    views = Blueprint("ratings", __name__)
  alarm: |
    @views.post("/mean")
    def mean_score():
        scores = request.json["scores"]
        return {"mean": sum(scores) / len(scores)}
  like: |
    @views.post("/praise")
    def praise():
        scores = request.json["scores"]
        good = [score for score in scores if score >= 4]
        return {"best": max(scores), "share": len(good) / len(scores)}
  fault: |
    @views.post("/praise")
    def praise():
        scores = request.json["scores"]
        good = [score for score in scores if score >= 4]
        return {"best": max(good), "share": len(good) / len(scores)}
