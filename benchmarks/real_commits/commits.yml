# The faults are model-labelled. Whoever tunes the product must not read past `holdout:`.
tips:
  caddyserver/caddy: 0cf03d32f7d99cf160d5375e8a40fbe3d910d515
  element-hq/synapse: a58ad44eb0ce3cc14153f921206f322e17339dc5
  jsdom/jsdom: 52be38ea0ce303b0756c7086ce8b3b9d74b0553b
  junegunn/fzf: 956562daaa82ddf55ea8f7aeab56883377b742c6
  nodejs/undici: 7eb7c8ec8f23acd9c3da93a286162f8c1dc68326
  pallets/click: 2c8cd3ac958a7eb316d67f2d316c27086c4c0369
  pylint-dev/pylint: 3a99b2d728d0c8ff5267e0c38ebad4f5ba228dac
  sphinx-doc/sphinx: e44a40eb2f810558ccd9da1425421270ccb81351
  tailscale/tailscale: de9ec7ee25627e0e518f53c710a3fc3d947c86c1
  vitejs/vite: a98c8d95d552c6fa98ab66fb810f5b39ad5abf49
  vuejs/core: e2bede96134f757aad5c5b33ac9be055022dbfc8
tune:
- project: caddyserver/caddy
  commit: 1e18afb5c862d62be130d563785de5c58f08ae8e
  base: 0bebea0d4c0321b9cd59be4b355020a3e28c0bcd
  kind: blamed
  fix: a1ad20e4720391d847c58fcdcef7c8d9c287faf2
  fault: The bind host and port are joined with a bare colon and then parsed, which fails for IPv6 addresses.
- project: caddyserver/caddy
  commit: 59cbb2c83a03b6fe352ae0b5d05581d9148a4d24
  base: a8b0dfa8da5616837f7e028578ddb9b7ad36b64e
  kind: blamed
  fix: 7cf8376e638948490be3e9eb5c7d58ce2a4b93b3
  fault: The SNI matcher asserts that the handshake's context holds a replacer, and panics when the context has
    none.
- project: element-hq/synapse
  commit: 5c87faf9e9adbea0c0d6b376f65e6a03533b2326
  base: b2d196f3ed72140c3bd74fd0c48c532c3b9d5792
  kind: blamed
  fix: edadf5768d9a39887cce99c95783fa6a26fd5439
  fault: /capabilities reads url_preview_enabled, which the config never sets on a worker without the media repository,
    so the endpoint answers 500 there.
- project: element-hq/synapse
  commit: d4af2970f38ef20ae7158316011eab38ed5ca751
  base: 31a38f57f57000dd941ef22b8f92c93848d85dca
  kind: blamed
  fix: a6e326582f735e03e420c3b86475388fb5f2656c
  fault: The response timer gets the server_name label twice, once through response_base_labels, so stopping a request's
    metrics raises TypeError.
- project: element-hq/synapse
  commit: a7107458c6c7bc6de7c1056c21196c259c4a2ea4
  base: f02ac5a4d5ca5297a14a01ff88f450dd8e757b43
  kind: blamed
  fix: db00925ae77f134872b5e7cb26a1cacb31281334
  fault: stdout and stderr are now redirected to the logs before the homeserver is set up, so start-up errors no
    longer reach the operator's terminal.
- project: jsdom/jsdom
  commit: e88c8aa824407e27088ef275a9e0cb8755348042
  base: 8da5ea8e3cb4bd3e586056dc306616d7a783f3ed
  kind: blamed
  fix: ac385f9484e8f24d1c354f3083a25a7b80cf4866
  fault: reconfigure() changes the document's URL without clearing the new base URL cache, so relative URLs still
    resolve against the old address.
- project: junegunn/fzf
  commit: a0cabe021d76de5b6227d23b09808ffbe114aadd
  base: 8cdfb23df69df0a991d122185b00e8900875a8cf
  kind: blamed
  fix: ead534a1be2cdd777b614d3e7eacce0ab4414151
  fault: The tcell renderer now reports the Ctrl-H rune without a modifier as ctrl-h instead of Backspace, so on
    Windows the two keys are confused.
- project: nodejs/undici
  commit: 68107da3fdd6cd0397f4800a2bc9630c802eda58
  base: 770b2db56749128f544bd57bf1411254cde06d78
  kind: blamed
  fix: 30305063937a87e70561d2aeb5795788ed628ca2
  fault: The interceptor now passes every method that it does not cache straight through, so unsafe methods never
    reach the cache handler and no longer purge the origin's entries.
- project: pylint-dev/pylint
  commit: 6ce60320a4a369323650f2d4babd57955752e411
  base: 7be0b8f0c17a49046a2a81829992dbfa2a99e9d5
  kind: blamed
  fix: 4cc98be8b7786dbc6692493fe9cedb8585af5518
  fault: The isort config is built in the checker's __init__, before options are parsed, so known-third-party and
    known-standard-library are ignored.
- project: sphinx-doc/sphinx
  commit: d8064a8b8fe2b6b921a5409eeb636418b480981a
  base: d4863a80c03899f13a07e576a3f77d1050840d0a
  kind: blamed
  fix: 875346307f8a10892328800122ebed7fb9657562
  fault: A protocol-relative URL (//host/path) does not match the new scheme pattern, so linkcheck takes it for
    a local file and reports it broken.
- project: sphinx-doc/sphinx
  commit: 97d2c5da2fc0262541777d4284c74be8aeebeba3
  base: 05a14ff007038c45336d18b137718c6eab16f9cf
  kind: blamed
  fix: 5e88b9f88665dd8782b9feb381b499ae580cfa1a
  fault: The module directive now emits its index node before its target, so MoveModuleTargets, which expects the
    target at index 1, no longer moves a module's anchor to its section.
- project: tailscale/tailscale
  commit: 303125d96d7c31e6c5fe945ad0da9ad095a880a7
  base: 45d27fafd6ff11b296d017bbef8d84c59f7befd6
  kind: blamed
  fix: b0c3e6f6c5504bd9a67cfcdcfb49527c0a1c9b03
  fault: The generated config leaves AcceptRoutes unset, which defaults to true, so all proxies now accept routes.
- project: tailscale/tailscale
  commit: 6c791f7d60faf9459dd83bc9579ce7d63a74d9dd
  base: 7ed3681cbeb95b381a1dd83291b4c9abdc52987a
  kind: blamed
  fix: ded7734c3676dac5a9236352a8059f45d549cac8
  fault: peerPresent frames grew, but sendMeshUpdates still checks the buffer for the old size, so it can do blocking
    network I/O while holding the server's mutex.
- project: vitejs/vite
  commit: 1f068fcec38fc07c34e75a19821064386e460907
  base: 8d956f6e585bed9ce4f02b7c9fed6631144f638d
  kind: blamed
  fix: fdc3212474ff951e7e67810eca6cfb3ef1ed9ea2
  fault: SSR builds skip the step that replaces the legacy marker, but import.meta.env.LEGACY is still defined as
    that marker, which stays undefined in the server bundle.
- project: vuejs/core
  commit: 235ea4772ed2972914cf142da8b7ac1fb04f7585
  base: 5c8b76ed6cfbbcee4cbaac0b72beab7291044e4f
  kind: blamed
  fix: 960706eebf73f08ebc9d5dd853a05def05e2c153
  fault: A property's dep is deleted from the map also when a computed unsubscribes, though the computed still holds
    it, so that computed misses later changes.
- project: vuejs/core
  commit: ed9eb62e5992bd575d999c4197330d8bad622cfb
  base: f4f0966b33863ac0fca6a20cf9e8ddfbb311ae87
  kind: blamed
  fix: 9aa5dfd4bb8efac0041e33ef5fdbebab59cc6516
  fault: Static content is re-inserted by walking siblings from start to end, but a fragment that was removed node
    by node has lost those links, so only its first node comes back.
- project: caddyserver/caddy
  commit: c1907df2edbaa7f7ab8b4f13843bb8ee1a618e4a
  base: c6180a085203f0a89505eecdb4a7c4d0dd96ac2d
  kind: random
- project: caddyserver/caddy
  commit: 174fa2ddb93f830370b05058d1ea51ad1512597d
  base: cd9e1660aa454e6536ad740c9d1aaecf3c3552ed
  kind: random
- project: element-hq/synapse
  commit: 4dcf113bffc3de557d86fcb90bd47b12a5f287e6
  base: a094d922c9a5b6defdff41e568ab184661ba5d5e
  kind: random
- project: element-hq/synapse
  commit: 2439990efce76f159cfabc9a07c4b1b67efeb21a
  base: a7b87e26ab676f0438655752b0055337f30185fb
  kind: random
- project: jsdom/jsdom
  commit: 41e10e6b4dd7ab6b8734e2b6e3103d7f8a55b076
  base: a14f79e0ce26ff806ddb16f0de7d480635d7f0dc
  kind: random
- project: jsdom/jsdom
  commit: abaedd239b24eeaa94140668279ad692c8f96322
  base: f4d71d5faeff1ba61e5686e93f7e0ffd3a617814
  kind: random
- project: junegunn/fzf
  commit: b2a8a283c79f30f5027fb181bc27668ffc37d8b9
  base: c36ddce36fce8e2e11a822366df81c5c15644a14
  kind: random
- project: junegunn/fzf
  commit: d364a1122e23149a6fb2e060fe5f7a0dbb752b20
  base: fb570e94e79571ede2b467fadab36fb245da0d34
  kind: random
- project: nodejs/undici
  commit: c5ed78756914b17501223dcc345b3a966351604a
  base: e114e778de1476172a1a9a0d4668af8cf2c25cac
  kind: random
- project: nodejs/undici
  commit: 85b35e7791209b610020c4924a7777cffe6e43da
  base: de01babccb69bf3dc2b2ebd064bc302d7c31f9f1
  kind: random
- project: pallets/click
  commit: b03f211e602d915f413068eba87ff08469b38477
  base: c8da1fcc2cb4523c1fb5bef7f0ca82394dde1efd
  kind: random
- project: pallets/click
  commit: 7b72bfb8cd3a0cec38197f6786ed583b5b3737e7
  base: eaf33a957975e7d0943fad8d2b4b905b6bd98cb9
  kind: random
- project: pylint-dev/pylint
  commit: 8fd96fa8c7aa56599c0d437de458762f80bc46ff
  base: f9a0e270e3cab2bd373dbae593406f75754c4ca4
  kind: random
- project: pylint-dev/pylint
  commit: 4eabe269672110f83150e04a03a8f53499618237
  base: ffb3320f93dca747c5f5c0acad8c3eb1fb2bb1e5
  kind: random
- project: sphinx-doc/sphinx
  commit: 9c4902f0908d6b896f7b07ec75fd23e3b53f6ff0
  base: 5cf62e55c96824545c157372d741b595d8c98c7f
  kind: random
- project: sphinx-doc/sphinx
  commit: 44a98961b2811c9be117fa9a5508e1b8908d3d60
  base: 42aa5114baa69391f44943ed8f0f7c58104bb1b5
  kind: random
- project: tailscale/tailscale
  commit: fad8b9b8a957c3d4d81d1d9f61c09090dd8d0ba3
  base: 66af25733cab403b1e33945915e193e25fff37c4
  kind: random
- project: vitejs/vite
  commit: b78e2f1bc1cba404c4bd9faf518d26ec85e89fc7
  base: a500deeb6f52d93ca501a0fc612a5392b939f2f5
  kind: random
- project: vitejs/vite
  commit: a4d828f2d5ed85440bc0774eab342e6f9a5e5f62
  base: 79d5a93a4f3f6cac81c52ed02fc86627696da677
  kind: random
- project: vuejs/core
  commit: 23d4fb5a6a070df3d2d4a043f0f62c141e376095
  base: 090b2e3a5149ec951c5313b270e5400a1fc870ce
  kind: random
holdout:
- project: caddyserver/caddy
  commit: e338648fed3263200dfd6abc9f8100c6f1c0eb67
  base: 9ad0ebc956f4317111c12e2c5428acd18522f025
  kind: blamed
  fix: d0556929a4a574ea67be4c1ca2a2741b0f7a52c2
  fault: The scheme is stored only if toScheme is already non-empty, so it is never set and an https upstream is
    treated as plain HTTP.
- project: caddyserver/caddy
  commit: 05cfb121ec3f214c0e45206c188f34bad4d4eb8c
  base: 00f948c6056f6968b07e2b92d537c0a61559e2ed
  kind: blamed
  fix: 2dbcdefbbee68e7b4a31ac66361a0f4e3bcd2eea
  fault: When the auth response lacks a header listed in copy_headers, the client's own header of that name now
    reaches the backend, so a client can forge its identity.
- project: element-hq/synapse
  commit: 4906771da1919fb69a37468317c12ebbef23fc8e
  base: 2fd8d88b424bf003ce8cb2ec74ac5b48ebff0cd8
  kind: blamed
  fix: 67903128316b6ad4e8aebb42b1e318091b873f49
  fault: The new BackgroundQueue sets and waits on a DeferredEvent, which fires its deferreds without preserving
    the logging context, so log contexts leak.
- project: element-hq/synapse
  commit: 6a909aade2eef99c2cd18a6f4c0e923b199600d6
  base: d80cd57c54427687afcb48740d99219c88a0fff1
  kind: blamed
  fix: 6f9fab10890e9ad3afffb34fe40238b7e73155b0
  fault: The user-supplied idp is neither validated nor URL-encoded before urljoin builds the redirect, which makes
    an open redirect.
- project: jsdom/jsdom
  commit: 1f5acaee40a19ae577df3f50e434acd6f50e1af7
  base: b86cd55774bea4fe10472786efbff88146759e9e
  kind: blamed
  fix: 15cbed6a5c4c1ab2e063d138d9381490066f152c
  fault: isConnected is read from the inserted argument instead of the inserted child, so children of a document
    fragment count as disconnected and get no connectedCallback.
- project: junegunn/fzf
  commit: 4811e52af3ed7f89e82baa908f9a8a25fb593361
  base: 8d81730ec2855d3d32a171f8b675430ffb4c4d59
  kind: blamed
  fix: 5ed87ffcb920f8311cfd29dee0575e6c64755314
  fault: extractColor writes a newline without counting it, so the highlight offsets of multi-line entries are shifted.
- project: nodejs/undici
  commit: 74a2299eb448d918509636f56191f28bedf69936
  base: e71624ebdd3064dbe5edbf1db47cff8f9c54929e
  kind: blamed
  fix: f59b0f239ca2390481f0028536b2dcd50cb789da
  fault: After setEncoding() the body is consumed from a snapshot of the chunks buffered so far, so chunks that
    arrive later are lost and text() or json() silently return short data.
- project: pallets/click
  commit: 262bdf02288daf9a37b9e815b44acafd62b5c6fe
  base: cfa6f4ad3e0078db43f866246b483544afa33ed3
  kind: blamed
  fix: 93c6966eb3a575c2b600434d1cc9f4b3aee505ac
  fault: CliRunner's stdin now raises EOFError at its end, so a command that iterates over stdin as a File argument
    aborts instead of finishing.
- project: sphinx-doc/sphinx
  commit: 1bf7fe424e16625f2ab4ad5824ca4aab6cf0ae65
  base: e4e9a0f4be3e9bdc82197c2fa577eec238032c39
  kind: blamed
  fix: 1977f3fceeab1f9132a5096993f243f1a76fd0f5
  fault: gettext_compact is now typed Any, so `-D gettext_compact=0` stays the string "0" and writes 0.pot instead
    of turning the option off.
- project: sphinx-doc/sphinx
  commit: 7f6d8e97cbff0f284ea94d146ee1b2d0232d7008
  base: 7dc4a7501914485db0ce4491dc0907ff58d05c2e
  kind: blamed
  fix: 2adc41cb867f55f64895f14e55e3d76580b7b225
  fault: addnodes now imports sphinx.util.docutils at module level, and the circular import breaks running sphinx.ext.intersphinx
    as a module.
- project: tailscale/tailscale
  commit: aa21b0c0082040892064a4d4af0aabdc78dde653
  base: eac531da8e22a87e18ca1f04e16e93bce1e50c04
  kind: blamed
  fix: 77948cdce4bfffa0aaebe40b3875813776ae41bc
  fault: The exit node menu calls CountryCode and City on the suggestion's Location without checking that it is
    valid, and crashes when the node has no location.
- project: tailscale/tailscale
  commit: aaf2df7ab1b3ef405fab2b377d60eb048784b1a6
  base: dde8e28f00ee1ca8f61548ed17fe20e9025456e2
  kind: blamed
  fix: c4ccdd1bd10a134471c46042f779e8576c3a4ed5
  fault: LikelyHomeRouterIP no longer checks that the machine's address lies in the same range as the gateway, so
    it can return the private address of an unrelated interface.
- project: tailscale/tailscale
  commit: cca70ddbfc2727a2f38d9d178b52efcca842a256
  base: 78af49dd1acb287aa6a50c0ee8012c9f4b3d1783
  kind: blamed
  fix: 98a0ccc18aa3e5894b1219f6f4322d400f37fa8d
  fault: 'State encryption now defaults to on without checking the state store, so tailscaled with a TPM and a kube:
    or arn: state exits at start-up.'
- project: vitejs/vite
  commit: 476e57241413411b2f0817dcd54d17e869495c75
  base: 2836276dc0e132c4d64dc4c08fc730058406f2c0
  kind: blamed
  fix: d1b143fd58bed0e50ddf80609da3fcbcccf5c76d
  fault: getEnvFilesForMode now returns full paths, but the HMR check still compares them with the bare file name,
    so editing an env file no longer restarts the server.
- project: vuejs/core
  commit: 8457d8b980674b09547edb2dae28091306fe6aa8
  base: 436c500d2c418930652fededc4882540dcd0c987
  kind: blamed
  fix: 1574edd490bd5cc0a213bc9f48ff41a1dc43ab22
  fault: The new defineProperty trap calls a descriptor's getter at once, unbound, and stores the result through
    set, which breaks defining or spying on getter properties.
- project: vuejs/core
  commit: c839129ab9d46f56a019b0ff234b35f27cac1e35
  base: 93f77292c9f2c4dcc83aae6b5943a8b1d7443092
  kind: blamed
  fix: a94072dd2ca1aca4ce1fbe5da51ca2a9a07a4637
  fault: The setup context's expose is renamed __expose, but defineExpose() is still rewritten to expose(), which
    is now undefined.
- project: caddyserver/caddy
  commit: df65455b1f0d230a34d4bd7111213fe6917abe98
  base: 8499e34e10c4f5d8445d8d3cca3338cbb13bc2e1
  kind: random
- project: caddyserver/caddy
  commit: 7e77eec0ae824d86f71f410acd78a0f938baeda7
  base: ef496e58ef9e7844cf8f1831030713ee5e9b354b
  kind: random
- project: element-hq/synapse
  commit: 19f636244ce3a4fa6970f5abe970d105d963e0e6
  base: 0c6e0f79e5fef944ceca5f74404ec4a44be310bd
  kind: random
- project: element-hq/synapse
  commit: bf0f4f6a9dcc14f92f1a1256ad64755b373bfded
  base: c93d5230c00d3b1c4d17fc5c33c3e05a080fab72
  kind: random
- project: jsdom/jsdom
  commit: 8a43fd5ec1d6aaae462ce5193709369b64644cc6
  base: eb82a270fc0f37f06c7600be2aeac676f55e3e80
  kind: random
- project: jsdom/jsdom
  commit: 7612f1a278d525791a57ac1522b0335bc09904d6
  base: ba8e5806d1a23960a03c3dd99af98fd0916b4bc9
  kind: random
- project: junegunn/fzf
  commit: f3ca0b136540c2e042462b31ed91e2f89b906658
  base: a8e1ef09891177ac5e68cf1cad5f632c39ea0227
  kind: random
- project: junegunn/fzf
  commit: 6f33df755ed8ace0fe078827ba12298af73c72cc
  base: 2aec7d5201f167243179d50c5142f55d3831fdc4
  kind: random
- project: nodejs/undici
  commit: 57f50a278b86beef6b8c09af2f53a79cd69b32b7
  base: bd43ddfaf26912ddfcaae149a01dbb96433aea4f
  kind: random
- project: nodejs/undici
  commit: 2a6f9c7dbd1d37b36e2269bb0d13194de8fe615b
  base: 652678712045e214794b534683f44bd75a8af1b1
  kind: random
- project: pallets/click
  commit: 4a352253c9ff013e36d11e4a6820d36d00ff2cd4
  base: c7e1ba8448cbcb2cdd9c1c7f4a592e863dcc3995
  kind: random
- project: pallets/click
  commit: 884af5c20fdc95c9c7352df35c37273391464fb9
  base: 011b9f9d190c71310264e6c54bae6259f5e38a9f
  kind: random
- project: pylint-dev/pylint
  commit: c45fef73aec36b911f8aacf0b17773066db90cd8
  base: ddbb9471245f67a8c2d0045df6de2034e17682b0
  kind: random
- project: pylint-dev/pylint
  commit: 0ad31b7c817b57e2aa8a5abb568b76a438a59121
  base: e91fca7d2839e260b3521b667c5fca86cfb56efa
  kind: random
- project: sphinx-doc/sphinx
  commit: 6c9e3209c4ebc81c7c09f6a30eeaa4651f32f461
  base: bda34f914dcc8bab2638598cddf56424d9b73881
  kind: random
- project: tailscale/tailscale
  commit: 0c4dcbdfebd4536c155046a7c7222c0efc8ed2e4
  base: 3d07b5d6e121a489e7d4f3e9d20f12f58bd981f3
  kind: random
- project: tailscale/tailscale
  commit: 165622bc0f02e2c61789556aaf658b8ffe584b83
  base: 9c8ddab2b44ba4e29b6341e4c38b44c8a95e8a61
  kind: random
- project: vitejs/vite
  commit: c4acd6982a051fa10dbd7e3a37e00f0c467793b8
  base: 79d9116fa652a2dbe40ba92f6849928a98068ef7
  kind: random
- project: vuejs/core
  commit: f3479aac9625f4459e650d1c0a70e73863147903
  base: 919c44744bba1f0c661c87d2059c3b429611aa7e
  kind: random
- project: vuejs/core
  commit: 7f76378b0d178a29113ee07d67faa48b637944e8
  base: c11f6ee644412edf3eef6736991e895e4a3e1dde
  kind: random
