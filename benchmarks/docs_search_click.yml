# Model-labelled questions about the docs of github.com/pallets/click, so that tuning does not fit one project.
# Each maps to the sections that answer it, as "path under docs/ # heading". Subsections count too.
version: 1
commit: 2c8cd3ac958a7eb316d67f2d316c27086c4c0369

click:
  How do I reject a value that breaks my own rule?:
    ["advanced.md # Callbacks for Validation", "parameter-types.md # How to Implement Custom Types"]
  Can flags be matched without regard to upper or lower case?: ["advanced.md # Token Normalization"]
  How do I call one command from inside another?: ["advanced.md # Invoking Other Commands"]
  My tool wraps another program. How do I hand it the flags that I don't recognise?:
    ["advanced.md # Forwarding Unknown Options"]
  How do I close a database connection once the subcommand has finished?: ["advanced.md # Managing Resources"]
  How do I accept any number of file names?: ["arguments.md # Multiple Arguments"]
  How do I pass a file whose name begins with a dash?: ["arguments.md # Argument Escape Sequences"]
  In which order are the callbacks of parameters run?: ["click-concepts.md # Callback Evaluation Order"]
  Can a command be called something other than its function?: ["commands-and-groups.md # Renaming Commands"]
  How do I warn users that a command is going away?: ["commands-and-groups.md # Deprecating Commands"]
  How do I do something when no subcommand is given?: ["commands-and-groups.md # Group Invocation Without Command"]
  How can I tell whether the user typed a value or it is the default?:
    ["commands-and-groups.md # Detecting the Source of a Parameter"]
  Can a helper function get at the context without being passed it?:
    ["commands-and-groups.md # Global Context Access"]
  Can I run several subcommands in one go?: ["commands.md # Command Chaining", "commands.md # Command Pipelines"]
  How do I load default values from a config file?:
    ["commands.md # Overriding Defaults", "commands.md # Context Defaults"]
  How do I share state between a group and its children?:
    ["commands.md # Nested Handling and Contexts", "complex.md # Building a Git Clone", "complex.md # Contexts"]
  Start-up is slow because every command is imported. What can I do?: ["complex.md # Lazily Loading Subcommands"]
  My docstring's line breaks are lost in the help output.:
    ["documentation.md # Escaping Click's Wrapping", "documentation.md # Click's Wrapping Behavior"]
  How do I make -h work as well as --help?: ["documentation.md # Help Parameter Customization"]
  How do I add a footer below the list of options?: ["documentation.md # Command Epilog Help"]
  How do I keep the param lines of a docstring out of the help?: ["documentation.md # Truncating Help Texts"]
  How do I turn my script into an executable that pip installs?:
    ["entry-points.md # Packaging Entry Points", "quickstart.md # Switching to Entry Points"]
  How do I stop it from calling sys.exit when the command ends?: ["exceptions.md # What if I Don't Want That?"]
  Can users type an abbreviation of a subcommand?: ["extending-click.md # Command Aliases"]
  How do I check that a directory exists without opening it?: ["handling-files.md # File Path Arguments"]
  How do I read from either a file or stdin?:
    ["handling-files.md # File Arguments", "utils.md # Intelligent File Opening"]
  How do I ask for a secret without showing what is typed?: ["option-decorators.md # Password Option"]
  How do I ask "are you sure" before deleting something?:
    ["option-decorators.md # Confirmation Option", "prompts.md # Confirmation Prompts"]
  How do I support -vvv for more verbosity?: ["options.md # Counting"]
  Can the same option be given more than once?: ["options.md # Multiple Options"]
  How do I make an on/off switch?: ["options.md # Boolean"]
  Can an option take an x and a y coordinate?:
    ["options.md # Multi Value Options", "options.md # Multi Value Options as Tuples"]
  Can options start with a slash or a plus?: ["options.md # Other Prefix Characters"]
  How do I restrict a value to a fixed list?: ["parameter-types.md # Choice"]
  How do I require a number between 1 and 10?: ["parameter-types.md # Int and Float Ranges"]
  How do I get the tab key to work in zsh?: ["shell-completion.md # Enabling Completion"]
  How do I ship my tool to people who have no Python?: ["standalone-apps.md # Standalone Application with Briefcase"]
  How do I simulate typed answers in a unit test?: ["testing.md # Input Streams"]
  How do I print errors in red?: ["utils.md # ANSI Colors"]
  How do I let the user scroll through long output?: ["utils.md # Pager Support"]
  How do I let the user write a message in vim?: ["utils.md # Launching Editors"]
  Where should my program keep its per-user configuration?: ["utils.md # Finding Application Folders"]
  How do I show how far a long loop has got?: ["utils.md # Showing Progress Bars"]
  It aborts with a complaint about ASCII encoding when run from cron.: ["unicode-support.md # Surrogate Handling"]
  # The changelog must stay findable.
  Which release dropped support for Python 2?: ["../CHANGES.md # Version 8.0.0"]
  When was mix_stderr removed from CliRunner?: ["../CHANGES.md # Version 8.2.0"]
  What changed in 8.1.3?: ["../CHANGES.md # Version 8.1.3"]
  When was resultcallback renamed?: ["../CHANGES.md # Version 8.0.0", "../CHANGES.md # Version 8.1.0"]
