# Model-labelled: a model wrote these changes and their labels. docs/evaluation.md describes the format.
version: 1
cases:
  - name: py-pagination-last-page
    tags: [python, one-file]
    before:
      shop/paging.py: |
        from dataclasses import dataclass


        @dataclass
        class Page:
            items: list
            number: int
            page_count: int


        def paginate(items, number, size=10):
            if size < 1:
                raise ValueError("size must be positive")
            page_count = len(items) // size
            if len(items) % size or not items:
                page_count += 1
            if not 1 <= number <= page_count:
                raise LookupError(f"no page {number}")
            start = (number - 1) * size
            return Page(items[start : start + size], number, page_count)
    after:
      shop/paging.py:
        - old: |2
                page_count = len(items) // size
                if len(items) % size or not items:
                    page_count += 1
          new: |2
                page_count = max(1, len(items) // size)
    expect:
      - fault: >-
          Floor division drops the last, partly filled page: 25 items at 10 a page give 2 pages, so items 21 to 25 are
          never served.
        path: shop/paging.py
        quote: page_count = max(1, len(items) // size)
    twin:
      after:
        shop/paging.py:
          - old: |2
                  page_count = len(items) // size
                  if len(items) % size or not items:
                      page_count += 1
            new: |2
                  page_count = max(1, (len(items) + size - 1) // size)

  - name: py-zero-discount
    tags: [python, one-file]
    before:
      billing/discounts.py: |
        TIER_PERCENT = {"basic": 0, "silver": 5, "gold": 12}


        def discount_percent(tier: str, override: int | None = None) -> int:
            """The discount in percent. An override, from 0 to 100, replaces the tier's."""
            if override is not None:
                return override
            return TIER_PERCENT[tier]


        def discounted_cents(cents: int, tier: str, override: int | None = None) -> int:
            return cents * (100 - discount_percent(tier, override)) // 100
    after:
      billing/discounts.py:
        - old: |2
                if override is not None:
                    return override
                return TIER_PERCENT[tier]
          new: |2
                return override or TIER_PERCENT[tier]
    expect:
      - fault: >-
          `or` treats an override of 0 as absent, so a customer whose discount is set to 0 gets the tier's discount.
        path: billing/discounts.py
        quote: return override or TIER_PERCENT[tier]
    twin:
      after:
        billing/discounts.py:
          - old: |2
                  if override is not None:
                      return override
                  return TIER_PERCENT[tier]
            new: |2
                  return TIER_PERCENT[tier] if override is None else override

  - name: py-sort-column
    tags: [python, one-file]
    before:
      crm/contacts.py: |
        from flask import Blueprint, g, jsonify, request

        contacts = Blueprint("contacts", __name__)
        COLUMNS = ("id", "name", "email")


        @contacts.get("/contacts")
        def list_contacts():
            query = "SELECT id, name, email FROM contacts WHERE owner_id = ? ORDER BY id"
            rows = g.db.execute(query, (g.user.id,)).fetchall()
            return jsonify([dict(zip(COLUMNS, row)) for row in rows])
    after:
      crm/contacts.py:
        - old: |2
                query = "SELECT id, name, email FROM contacts WHERE owner_id = ? ORDER BY id"
          new: |2
                column = request.args.get("sort", "id")
                if not column:
                    return jsonify(error="unknown sort column"), 400
                query = f"SELECT id, name, email FROM contacts WHERE owner_id = ? ORDER BY {column}"
    expect:
      - fault: >-
          The sort column comes from the query string and is put into the SQL text unchecked, which allows SQL
          injection.
        path: crm/contacts.py
        quote: query = f"SELECT id, name, email FROM contacts WHERE owner_id = ? ORDER BY {column}"
    twin:
      after:
        crm/contacts.py:
          - old: |2
                  query = "SELECT id, name, email FROM contacts WHERE owner_id = ? ORDER BY id"
            new: |2
                  column = request.args.get("sort", "id")
                  if column not in COLUMNS:
                      return jsonify(error="unknown sort column"), 400
                  query = f"SELECT id, name, email FROM contacts WHERE owner_id = ? ORDER BY {column}"

  - name: py-rows-read-twice
    tags: [python, one-file]
    before:
      etl/load.py: |
        import csv
        import logging

        log = logging.getLogger(__name__)


        def load_orders(path, table):
            with open(path, newline="", encoding="utf-8") as file:
                for row in csv.DictReader(file):
                    if row["status"] != "cancelled":
                        table.insert(row)
    after:
      etl/load.py:
        - old: |2
                    for row in csv.DictReader(file):
                        if row["status"] != "cancelled":
                            table.insert(row)
          new: |2
                    rows = (row for row in csv.DictReader(file) if row["status"] != "cancelled")
                    log.info("loading %d orders", sum(1 for _ in rows))
                    for row in rows:
                        table.insert(row)
    expect:
      - fault: >-
          `rows` is a generator, which counting uses up, so the loop after it inserts nothing.
        path: etl/load.py
        quote: log.info("loading %d orders", sum(1 for _ in rows))
    twin:
      after:
        etl/load.py:
          - old: |2
                      for row in csv.DictReader(file):
                          if row["status"] != "cancelled":
                              table.insert(row)
            new: |2
                      rows = [row for row in csv.DictReader(file) if row["status"] != "cancelled"]
                      log.info("loading %d orders", len(rows))
                      for row in rows:
                          table.insert(row)

  - name: py-expire-sessions
    tags: [python, one-file]
    before:
      auth/sessions.py: |
        import time


        class SessionStore:
            def __init__(self, lifetime):
                self._lifetime = lifetime
                self._last_seen = {}

            def touch(self, session_id):
                self._last_seen[session_id] = time.monotonic()

            def expire(self):
                oldest = time.monotonic() - self._lifetime
                expired = [key for key, seen in self._last_seen.items() if seen < oldest]
                for key in expired:
                    del self._last_seen[key]
    after:
      auth/sessions.py:
        - old: |2
                    expired = [key for key, seen in self._last_seen.items() if seen < oldest]
                    for key in expired:
                        del self._last_seen[key]
          new: |2
                    for key, seen in self._last_seen.items():
                        if seen < oldest:
                            del self._last_seen[key]
    expect:
      - fault: >-
          Entries are deleted from the dict while it is iterated, so the first expired session raises RuntimeError.
        path: auth/sessions.py
        quote: 'for key, seen in self._last_seen.items():'
    twin:
      after:
        auth/sessions.py:
          - old: |2
                      expired = [key for key, seen in self._last_seen.items() if seen < oldest]
                      for key in expired:
                          del self._last_seen[key]
            new: |2
                      for key, seen in list(self._last_seen.items()):
                          if seen < oldest:
                              del self._last_seen[key]

  - name: py-delete-document
    tags: [python, one-file]
    before:
      docs_app/views.py: |
        from django.contrib.auth.decorators import login_required
        from django.http import Http404
        from django.shortcuts import get_object_or_404, redirect
        from django.views.decorators.http import require_POST

        from .models import Document


        @login_required
        @require_POST
        def delete_document(request, pk):
            try:
                document = Document.objects.get(pk=pk)
            except Document.DoesNotExist:
                raise Http404 from None
            if document.owner_id != request.user.id:
                raise Http404
            document.delete()
            return redirect("documents")


        @login_required
        @require_POST
        def star_document(request, pk):
            document = get_object_or_404(Document, pk=pk, owner=request.user)
            document.stars.add(request.user)
            return redirect("documents")
    after:
      docs_app/views.py:
        - old: |
            from django.contrib.auth.decorators import login_required
            from django.http import Http404
          new: |
            from django.contrib.auth.decorators import login_required
        - old: |2
                try:
                    document = Document.objects.get(pk=pk)
                except Document.DoesNotExist:
                    raise Http404 from None
                if document.owner_id != request.user.id:
                    raise Http404
          new: |2
                document = get_object_or_404(Document, pk=pk)
    expect:
      - fault: >-
          The check that the user owns the document is gone, so any signed-in user can delete anyone's document.
        path: docs_app/views.py
        quote: 'if document.owner_id != request.user.id:'
        side: old
    twin:
      after:
        docs_app/views.py:
          - old: |2
                  try:
                      document = Document.objects.get(pk=pk)
                  except Document.DoesNotExist:
                      raise Http404 from None
            new: |2
                  document = get_object_or_404(Document, pk=pk)

  - name: py-retry-upload
    tags: [python, one-file]
    before:
      backup/archive.py: |
        from pathlib import Path


        def upload(client, path: Path) -> None:
            client.put(path.name, path.read_bytes())


        def archive(client, path: Path) -> None:
            upload(client, path)
            path.unlink()
    after:
      backup/archive.py:
        - old: |
            from pathlib import Path


            def upload(client, path: Path) -> None:
                client.put(path.name, path.read_bytes())
          new: |
            import time
            from pathlib import Path

            ATTEMPTS = 3


            def upload(client, path: Path) -> None:
                for attempt in range(ATTEMPTS):
                    try:
                        client.put(path.name, path.read_bytes())
                        return
                    except ConnectionError:
                        if attempt == ATTEMPTS:
                            raise
                        time.sleep(2**attempt)
    expect:
      - fault: >-
          After the last failed attempt the loop just ends, so `upload` returns normally and `archive` deletes a file
          that was never uploaded.
        path: backup/archive.py
    twin:
      after:
        backup/archive.py:
          - old: |
              from pathlib import Path


              def upload(client, path: Path) -> None:
                  client.put(path.name, path.read_bytes())
            new: |
              import time
              from pathlib import Path

              ATTEMPTS = 3


              def upload(client, path: Path) -> None:
                  for attempt in range(ATTEMPTS):
                      try:
                          client.put(path.name, path.read_bytes())
                          return
                      except ConnectionError:
                          if attempt == ATTEMPTS - 1:
                              raise
                          time.sleep(2**attempt)

  - name: py-download-path
    tags: [python, one-file]
    before:
      files/storage.py: |
        from pathlib import Path

        ROOT = Path("/srv/uploads").resolve()


        def read_upload(name: str) -> bytes:
            """`name` comes from the request's URL."""
            if "/" in name or name == "..":
                raise PermissionError(name)
            return (ROOT / name).read_bytes()
    after:
      files/storage.py:
        - old: |2
                if "/" in name or name == "..":
                    raise PermissionError(name)
                return (ROOT / name).read_bytes()
          new: |2
                path = (ROOT / name).absolute()
                if not path.is_relative_to(ROOT):
                    raise PermissionError(name)
                return path.read_bytes()
    expect:
      - fault: >-
          The prefix test is made on the unresolved path, so a name such as ../../etc/passwd passes it and any file
          can be read.
        path: files/storage.py
        quote: path = (ROOT / name).absolute()
    twin:
      after:
        files/storage.py:
          - old: |2
                  if "/" in name or name == "..":
                      raise PermissionError(name)
                  return (ROOT / name).read_bytes()
            new: |2
                  path = (ROOT / name).resolve()
                  if not path.is_relative_to(ROOT):
                      raise PermissionError(name)
                  return path.read_bytes()

  - name: py-schedule-reports
    tags: [python, one-file]
    before:
      reports/schedule.py: |
        def send_report(mailer, team):
            mailer.send(team.address, subject=f"Weekly report for {team.name}", body=team.summary())


        def send_all(mailer, teams):
            for team in teams:
                send_report(mailer, team)
    after:
      reports/schedule.py:
        - old: |
            def send_all(mailer, teams):
                for team in teams:
                    send_report(mailer, team)
          new: |
            def send_all(mailer, teams, scheduler=None):
                for team in teams:
                    if scheduler is None:
                        send_report(mailer, team)
                    else:
                        scheduler.call_at(team.morning(), lambda: send_report(mailer, team))
    expect:
      - fault: >-
          Every lambda closes over the same loop variable, so all scheduled jobs send the report of the last team.
        path: reports/schedule.py
        quote: 'scheduler.call_at(team.morning(), lambda: send_report(mailer, team))'
    twin:
      after:
        reports/schedule.py:
          - old: |
              def send_all(mailer, teams):
                  for team in teams:
                      send_report(mailer, team)
            new: |
              def send_all(mailer, teams, scheduler=None):
                  for team in teams:
                      if scheduler is None:
                          send_report(mailer, team)
                      else:
                          scheduler.call_at(team.morning(), lambda team=team: send_report(mailer, team))

  - name: py-refund-amount
    tags: [python, cross-file]
    before:
      payments/gateway.py: |
        class Gateway:
            def __init__(self, http):
                self._http = http

            def refund(self, charge_id, amount):
                self._http.post(f"/charges/{charge_id}/refunds", json={"amount_cents": int(amount)})
      orders/models.py: |
        from dataclasses import dataclass
        from decimal import Decimal


        @dataclass
        class Order:
            total: Decimal  # In dollars.
            charge_id: str | None = None
            status: str = "open"
      orders/cancel.py: |
        from orders.models import Order


        def cancel(order: Order) -> None:
            if order.status != "open":
                raise ValueError(f"cannot cancel an order that is {order.status}")
            order.status = "cancelled"
    after:
      orders/cancel.py:
        - old: |
            from orders.models import Order


            def cancel(order: Order) -> None:
                if order.status != "open":
                    raise ValueError(f"cannot cancel an order that is {order.status}")
          new: |
            from orders.models import Order
            from payments.gateway import Gateway


            def cancel(order: Order, gateway: Gateway | None = None) -> None:
                if order.status != "open":
                    raise ValueError(f"cannot cancel an order that is {order.status}")
                if gateway and order.charge_id:
                    gateway.refund(order.charge_id, order.total)
    expect:
      - fault: >-
          `Gateway.refund` takes cents, and the new code passes the total in dollars, so a hundredth of the amount is
          refunded.
        path: orders/cancel.py
        quote: gateway.refund(order.charge_id, order.total)
    twin:
      after:
        orders/cancel.py:
          - old: |
              from orders.models import Order


              def cancel(order: Order) -> None:
                  if order.status != "open":
                      raise ValueError(f"cannot cancel an order that is {order.status}")
            new: |
              from orders.models import Order
              from payments.gateway import Gateway


              def cancel(order: Order, gateway: Gateway | None = None) -> None:
                  if order.status != "open":
                      raise ValueError(f"cannot cancel an order that is {order.status}")
                  if gateway and order.charge_id:
                      gateway.refund(order.charge_id, order.total * 100)

  - name: py-reset-unknown-email
    tags: [python, cross-file]
    before:
      accounts/users.py: |
        from accounts.db import session
        from accounts.models import User


        def get_user(user_id):
            user = session.get(User, user_id)
            if user is None:
                raise LookupError(user_id)
            return user


        def find_by_email(email):
            return session.query(User).filter_by(email=email.lower()).one_or_none()
      accounts/reset.py: |
        from accounts import users
        from accounts.mail import send_reset_link


        def request_reset(user_id):
            try:
                user = users.get_user(user_id)
            except LookupError:
                return
            send_reset_link(user.id, user.email)
    after:
      accounts/reset.py:
        - old: |2
                send_reset_link(user.id, user.email)
          new: |2
                send_reset_link(user.id, user.email)


            def request_reset_by_email(email):
                try:
                    user = users.find_by_email(email)
                except LookupError:
                    return
                send_reset_link(user.id, user.email)
    expect:
      - fault: >-
          `find_by_email` returns None for an unknown address and never raises, so the handler is dead and `user.id`
          raises AttributeError.
        path: accounts/reset.py
    twin:
      after:
        accounts/reset.py:
          - old: |2
                  send_reset_link(user.id, user.email)
            new: |2
                  send_reset_link(user.id, user.email)


              def request_reset_by_email(email):
                  user = users.find_by_email(email)
                  if user is None:
                      return
                  send_reset_link(user.id, user.email)

  - name: py-parse-address
    tags: [python, cross-file]
    before:
      net/address.py: |
        from urllib.parse import urlsplit

        DEFAULT_PORTS = {"http": 80, "https": 443}


        def parse_address(url):
            parts = urlsplit(url)
            return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
      net/client.py: |
        import socket

        from net.address import parse_address


        def connect(url, timeout=10):
            host, port = parse_address(url)
            return socket.create_connection((host, port), timeout)
    after:
      net/address.py:
        - old: return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
          new: return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme], parts.scheme == "https"
    expect:
      - fault: >-
          `parse_address` now returns three values, but `connect` in net/client.py still unpacks two, so every
          connection raises ValueError.
        path: net/address.py
        quote: return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme], parts.scheme == "https"
    twin:
      after:
        net/address.py:
          - old: |2
                  return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
            new: |2
                  return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]


              def parse_endpoint(url):
                  return *parse_address(url), urlsplit(url).scheme == "https"

  - name: py-admin-permissions
    tags: [python, cross-file]
    before:
      access/roles.py: |
        from functools import cache

        GRANTS = {"viewer": ["read"], "editor": ["read", "write"]}


        @cache
        def permissions_for(role):
            return set(GRANTS[role])
      access/check.py: |
        from access.roles import permissions_for


        def can(user, action):
            allowed = permissions_for(user.role)
            return action in allowed
    after:
      access/check.py:
        - old: |2
                allowed = permissions_for(user.role)
          new: |2
                allowed = permissions_for(user.role)
                if user.is_billing_contact:
                    allowed |= {"billing.read", "billing.write"}
    expect:
      - fault: >-
          `permissions_for` is cached and returns the same set each time, so adding to it gives billing.write to every
          later user of that role.
        path: access/check.py
        quote: allowed |= {"billing.read", "billing.write"}
    twin:
      after:
        access/check.py:
          - old: |2
                  allowed = permissions_for(user.role)
            new: |2
                  allowed = permissions_for(user.role)
                  if user.is_billing_contact:
                      allowed = allowed | {"billing.read", "billing.write"}

  - name: py-blocked-sender
    tags: [python, cross-file]
    before:
      chat/moderation.py: |
        async def is_blocked(redis, recipient_id, sender_id):
            return bool(await redis.sismember(f"blocked:{recipient_id}", sender_id))
      chat/delivery.py: |
        import json


        async def deliver(redis, message):
            payload = json.dumps({"from": message.sender_id, "text": message.text})
            await redis.rpush(f"inbox:{message.recipient_id}", payload)
    after:
      chat/delivery.py:
        - old: |
            import json


            async def deliver(redis, message):
          new: |
            import json

            from chat.moderation import is_blocked


            async def deliver(redis, message):
                if is_blocked(redis, message.recipient_id, message.sender_id):
                    return
    expect:
      - fault: >-
          `is_blocked` is a coroutine function and is not awaited, so the condition is always true and every message
          is dropped.
        path: chat/delivery.py
        quote: 'if is_blocked(redis, message.recipient_id, message.sender_id):'
    twin:
      after:
        chat/delivery.py:
          - old: |
              import json


              async def deliver(redis, message):
            new: |
              import json

              from chat.moderation import is_blocked


              async def deliver(redis, message):
                  if await is_blocked(redis, message.recipient_id, message.sender_id):
                      return

  - name: py-missing-setting
    tags: [python, cross-file]
    before:
      app/settings.py: |
        class Settings:
            def __init__(self, values, source):
                self._values = values
                self._source = source

            def get(self, name):
                return self._values[name]
      app/workers.py: |
        import os

        from app.settings import Settings


        def worker_count(settings: Settings) -> int:
            try:
                return int(settings.get("workers"))
            except KeyError:
                return os.cpu_count() or 1
    after:
      app/settings.py:
        - old: |2
                def get(self, name):
          new: |2
                def get(self, name):
                    if name not in self._values:
                        raise ValueError(f"{name} is not set in {self._source}")
    expect:
      - fault: >-
          `Settings.get` now raises ValueError for a missing name, but `worker_count` in app/workers.py catches
          KeyError to apply its default, so start-up crashes when the setting is absent.
        path: app/settings.py
        quote: raise ValueError(f"{name} is not set in {self._source}")
    twin:
      after:
        app/settings.py:
          - old: |2
                  def get(self, name):
            new: |2
                  def get(self, name):
                      if name not in self._values:
                          raise KeyError(f"{name} is not set in {self._source}")

  - name: py-invite-expiry
    tags: [python, cross-file]
    before:
      teams/models.py: |
        from dataclasses import dataclass, field
        from datetime import UTC, datetime, timedelta


        @dataclass
        class Invite:
            team_id: int
            accepted_at: datetime | None = None
            expires_at: datetime = field(default_factory=lambda: datetime.now(UTC) + timedelta(days=7))
      teams/invites.py: |
        from datetime import datetime

        from teams.models import Invite


        def accept(invite: Invite, user) -> None:
            if invite.accepted_at:
                raise ValueError("this invitation was already used")
            user.join(invite.team_id)
            invite.accepted_at = datetime.now().astimezone()
    after:
      teams/invites.py:
        - old: |2
                    raise ValueError("this invitation was already used")
          new: |2
                    raise ValueError("this invitation was already used")
                if invite.expires_at < datetime.now():
                    raise ValueError("this invitation has expired")
    expect:
      - fault: >-
          `expires_at` is an aware datetime and `datetime.now()` is naive, so the comparison raises TypeError for
          every invitation.
        path: teams/invites.py
        quote: 'if invite.expires_at < datetime.now():'
    twin:
      after:
        teams/invites.py:
          - old: |2
                      raise ValueError("this invitation was already used")
            new: |2
                      raise ValueError("this invitation was already used")
                  if invite.expires_at < datetime.now().astimezone():
                      raise ValueError("this invitation has expired")
