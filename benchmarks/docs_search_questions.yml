# Model-labelled questions about the docs of github.com/scrapy/scrapy, for docs_search.py.
# Each maps to the sections that answer it, as "path under docs/ # heading". Subsections count too.
version: 1
commit: 11079cb1c85b9e75a39a7269943c69d1a975d485

# Written before the search was. Never tune on these.
held_out:
  Can I interrupt a long crawl tonight and pick it up again tomorrow?:
    - "topics/jobs.rst # Jobs: pausing and resuming crawls"
  How do I stay logged in as two different users at once in one spider?:
    - "topics/cookies.rst # Multiple cookie sessions per spider"
  I want the spider to quit once it has collected 500 items.:
    - "topics/extensions.rst # Close spider extension"
  How do I wait a couple of seconds between hits on the same site?:
    - "topics/settings.rst # DOWNLOAD_DELAY"
  Why does my callback never get called for 404 pages?:
    - "topics/spider-middleware.rst # HttpErrorMiddleware"
  How do I hand a value from one parse method to the next one?:
    - "topics/request-response.rst # Passing additional data to callback functions"
    - "faq.rst # How can I scrape an item with attributes in different pages?"
  The price shows in Chrome but is missing from the HTML my spider gets. What now?:
    - "topics/dynamic-content.rst # Selecting dynamically-loaded content"
  How can I start a crawl from my own Python program instead of the terminal?:
    - "topics/practices.rst # Run Scrapy from a script"
  How many times is a failed request attempted again, and can I change that?:
    - "topics/downloader-middleware.rst # RetryMiddleware"
    - "topics/request-response.rst # max_retry_times"
  Can it make small preview versions of the pictures it downloads?:
    - "topics/media-pipeline.rst # Thumbnail generation for images"
  How do I choose the order of the columns in my CSV output?:
    - "topics/feed-exports.rst # FEED_EXPORT_FIELDS"
    - "topics/feed-exports.rst # CSV"
    - "topics/exporters.rst # CsvItemExporter"
  Can the output be split into several files of 1000 records each?:
    - "topics/feed-exports.rst # FEED_EXPORT_BATCH_ITEM_COUNT"
  If a setting is defined both in the spider and on the command line, which one wins?:
    - "topics/settings.rst # Populating the settings"
  How do I give my spider a parameter such as a category when I launch it?:
    - "topics/spiders.rst # Spider arguments"
    - "intro/tutorial.rst # Using spider arguments"
  My XPath inside a loop returns matches from the whole page rather than the current element.:
    - "topics/selectors.rst # Working with relative XPaths"
  How do I catch DNS failures and timeouts for a particular request?:
    - "topics/request-response.rst # Errbacks"
  While developing, how do I avoid fetching the same pages from the site on every run?:
    - "topics/downloader-middleware.rst # HttpCacheMiddleware"
  Sites keep blocking my crawler. Any advice?:
    - "topics/practices.rst # Avoiding getting banned"
  How do I throw away items that I have already seen?:
    - "topics/item-pipeline.rst # Duplicates filter"
  RAM usage keeps growing during the crawl. How do I find out what is holding on to objects?:
    - "topics/leaks.rst # Debugging memory leaks"
  How do I run some cleanup code when the spider finishes?:
    - "topics/signals.rst # spider_closed"
    - "topics/spiders.rst # scrapy.Spider"
    - "topics/item-pipeline.rst # Writing your own item pipeline"
  Is there a way to only follow links up to three clicks from the start page?:
    - "topics/settings.rst # DEPTH_LIMIT"
    - "topics/spider-middleware.rst # DepthMiddleware"
  How do I route my traffic through a proxy server?:
    - "topics/downloader-middleware.rst # HttpProxyMiddleware"
    - "faq.rst # Does Scrapy work with HTTP proxies?"
  How long will a deprecated feature keep working before it is removed?:
    - "versioning.rst # Deprecation policy"
  How do I send a POST with a JSON payload to an API?:
    - "topics/request-response.rst # JsonRequest"
  Can I skip responses that are bigger than a few megabytes?:
    - "topics/settings.rst # DOWNLOAD_MAXSIZE"
  How do I keep my own counter and see it in the summary at the end of the crawl?:
    - "topics/stats.rst # Common Stats Collector uses"
  Can the crawl speed adapt by itself to how busy the server is?:
    - "topics/autothrottle.rst # AutoThrottle extension"
  How do I spread one huge crawl over several machines?:
    - "topics/practices.rst # Distributed crawls"
  Is there a built-in way to test that my callbacks return the fields I expect?:
    - "topics/contracts.rst # Spiders Contracts"

# For trying changes to the search.
tuning:
  How do I save what I scrape in a Mongo database?:
    - "topics/item-pipeline.rst # Write items to MongoDB"
  I wrote a pipeline but nothing seems to go through it.:
    - "topics/item-pipeline.rst # The pipeline does not run"
    - "topics/item-pipeline.rst # Activating an Item Pipeline component"
  How do I make the console output less noisy?:
    - "topics/settings.rst # LOG_LEVEL"
    - "topics/logging.rst # Logging configuration"
  Can I write the log to disk and start a new file every day?:
    - "topics/logging.rst # Rotating log files"
  How do I pretend to be a regular browser in my request headers?:
    - "topics/settings.rst # USER_AGENT"
    - "topics/practices.rst # Avoiding getting banned"
  My requests are forbidden by robots.txt. How do I turn that off?:
    - "topics/settings.rst # ROBOTSTXT_OBEY"
    - "topics/downloader-middleware.rst # RobotsTxtMiddleware"
  How do I sign in to a site through its login form?:
    - "topics/request-response.rst # Creating requests that submit HTML forms"
    - "topics/request-response.rst # Using form2request to simulate a user login"
    - "faq.rst # How can I simulate a user login in my spider?"
  How do I get the href of a link?:
    - "topics/selectors.rst # Selecting element attributes"
    - "topics/selectors.rst # Extensions to CSS Selectors"
    - "intro/tutorial.rst # Following links"
  Accented letters come out as escape sequences in my JSON file.:
    - "topics/feed-exports.rst # FEED_EXPORT_ENCODING"
  Can I upload the results straight to an Amazon bucket?:
    - "topics/feed-exports.rst # S3"
  How do I keep the original names of downloaded files rather than hashes?:
    - "topics/media-pipeline.rst # File Naming"
  How do I ignore tiny icons when downloading pictures?:
    - "topics/media-pipeline.rst # Filtering out small images"
  How do I crawl every URL listed in a site's sitemap?:
    - "topics/spiders.rst # SitemapSpider"
  Can I drop into an interactive prompt in the middle of a callback?:
    - "topics/shell.rst # Invoking the shell from spiders to inspect responses"
    - "topics/debug.rst # Scrapy Shell"
  How do I add my own subcommand to the scrapy CLI?:
    - "topics/commands.rst # Custom project commands"
  Why is the second request to the same URL silently dropped?:
    - "topics/settings.rst # DUPEFILTER_CLASS"
  Are HTTPS certificates checked by default?:
    - "topics/security.rst # Certificate verification"
    - "topics/settings.rst # DOWNLOAD_VERIFY_CERTIFICATES"
  How do I stop it from following 302s?:
    - "topics/downloader-middleware.rst # RedirectMiddleware"
  What is the oldest Python that I can use?:
    - "intro/install.rst # Supported Python versions"
  How can I look inside a crawler that is already running?:
    - "topics/telnetconsole.rst # Telnet Console"
    - "topics/extensions.rst # Remote control extension"
  My crawl is slow. How do I work out what is limiting it?:
    - "topics/optimize.rst # Finding the bottleneck"
  How do I strip whitespace from each field as it is loaded?:
    - "topics/loaders.rst # Input and Output processors"
    - "topics/loaders.rst # Declaring Input and Output Processors"
    - "topics/loaders.rst # Declaring Item Loaders"
  How do I run the test suite before sending a pull request?:
    - "contributing.rst # Running tests"
  How many pages are fetched in parallel from one website?:
    - "topics/settings.rst # CONCURRENT_REQUESTS_PER_DOMAIN"
  Can the exported file be gzipped?:
    - "topics/feed-exports.rst # Post-Processing"
  What path does a request take through the components?:
    - "topics/architecture.rst # Data flow"
  Can I await an aiohttp call inside a callback?:
    - "topics/coroutines.rst # General usage"
  How do I move on to the next page of results?:
    - "intro/tutorial.rst # Following links"
  How do I give up on servers that take too long to reply?:
    - "topics/settings.rst # DOWNLOAD_TIMEOUT"
    - "topics/request-response.rst # download_timeout"
    - "topics/downloader-middleware.rst # DownloadTimeoutMiddleware"
  Where can I host my spiders so that they run regularly?:
    - "topics/deploy.rst # Deploying Spiders"
  How do I generate the skeleton of a new spider?:
    - "topics/commands.rst # genspider"
  Can I try my CSS expressions on a page without writing a spider?:
    - "topics/shell.rst # Scrapy shell"
    - "intro/tutorial.rst # Extracting data"
  How do I see a response the way my crawler sees it, in Firefox?:
    - "topics/debug.rst # Open in browser"
    - "topics/commands.rst # view"
  How do I modify every outgoing request before it is sent?:
    - "topics/downloader-middleware.rst # Writing your own downloader middleware"
  The site asks for a username and password in a popup. How do I provide them?:
    - "topics/downloader-middleware.rst # HttpAuthMiddleware"
    - "faq.rst # Can I use Basic HTTP Authentication in my spiders?"
  How do I pull a variable out of a script tag?:
    - "topics/dynamic-content.rst # Parsing JavaScript code"
  Can I use Playwright to render pages?:
    - "topics/dynamic-content.rst # Using a headless browser"
  How do I define the shape of my scraped records with type hints?:
    - "topics/items.rst # Item Types"
  How do I duplicate an item without sharing its nested lists?:
    - "topics/items.rst # Copying items"
  How do I write each kind of item to its own output file?:
    - "topics/feed-exports.rst # Item filtering"
    - "topics/feed-exports.rst # FEEDS"
  Can the output file name include the date and the spider's name?:
    - "topics/feed-exports.rst # Storage URI parameters"
  How do I follow only the links that match a pattern?:
    - "topics/spiders.rst # CrawlSpider"
    - "topics/link-extractors.rst # Link Extractors"
  Links to other websites are being ignored. Why?:
    - "topics/downloader-middleware.rst # OffsiteMiddleware"
    - "faq.rst # I get \"Filtered offsite request\" messages. How can I fix them?"
  How do I make two URLs that differ only in a tracking parameter count as one?:
    - "topics/request-response.rst # Request fingerprints"
  How do I read a configuration value from inside my pipeline?:
    - "topics/settings.rst # How to access settings"
    - "topics/components.rst # Initializing from the crawler"
  Can I kill the crawler when it eats more than 2 GB?:
    - "topics/extensions.rst # Memory usage extension"
    - "topics/settings.rst # MEMUSAGE_LIMIT_MB"
  How do I keep the spider alive when it has nothing left to do?:
    - "topics/signals.rst # spider_idle"
  How do I launch two spiders one after the other from one file?:
    - "topics/practices.rst # Running multiple spiders in the same process"
  What should I tweak to crawl thousands of different domains?:
    - "topics/optimize.rst # Speeding up broad crawls"
  How do I match an element that has several classes?:
    - "topics/selectors.rst # When querying by class, consider using CSS"
    - "topics/selectors.rst # Other XPath extensions"
  Selecting tags in an Atom feed gives an empty list.:
    - "topics/selectors.rst # Removing namespaces"
    - "faq.rst # I'm scraping an XML document and my XPath selector doesn't return any items"
  Installation fails on my PC with a Visual C++ error.:
    - "intro/install.rst # Windows"
  How do I save the PDFs that a page links to?:
    - "topics/media-pipeline.rst # Using the Files Pipeline"
    - "topics/media-pipeline.rst # Enabling your Media Pipeline"
  When is a file that was already fetched fetched again?:
    - "topics/media-pipeline.rst # File expiration"
  How do I control what is sent as the referring page?:
    - "topics/spider-middleware.rst # RefererMiddleware"
  Can I abort a transfer after seeing just the headers?:
    - "topics/request-response.rst # Stopping the download of a Response"
    - "topics/signals.rst # headers_received"
    - "faq.rst # How can I cancel the download of a given response?"
  How do I turn off one of the middlewares that are on by default?:
    - "topics/downloader-middleware.rst # Activating a downloader middleware"
    - "topics/spider-middleware.rst # Activating a spider middleware"
    - "topics/settings.rst # Component priority dictionaries"
  Can I convert a cURL command into a request?:
    - "topics/dynamic-content.rst # Reproducing requests"
    - "topics/developer-tools.rst # The Network-tool"
  Which formatter should I run on code that I contribute?:
    - "contributing.rst # Coding style"
  Is it possible to fetch pages over HTTP version 2?:
    - "topics/download-handlers.rst # H2DownloadHandler"
    - "topics/download-handlers.rst # HttpxDownloadHandler"
